#include "kafka/routing.h"

#include <limits>

#include <librdkafka/rdkafka.h>

#include "numeric/matrix.h"

namespace efda::kafka {
namespace {

TextColumn Pick(const TextColumn& column, const Indices& rows) {
  TextColumn picked{.name = column.name};
  if (column.absent()) return picked;

  constexpr auto kUnused = std::numeric_limits<std::uint32_t>::max();
  std::vector<std::uint32_t> codes(column.values.size(), kUnused);
  for (const std::size_t row : rows) {
    std::uint32_t& code = codes[column.codes[row]];
    if (code == kUnused) {
      code = static_cast<std::uint32_t>(picked.values.size());
      picked.values.emplace_back(column[row]);
    }
    picked.codes.push_back(code);
  }
  return picked;
}

// From a row-major table of so many rows, which may be empty.
template <typename Table>
Table Pick(const Table& table, std::size_t all_rows, const Indices& rows) {
  const std::size_t width = table.size() / all_rows;
  Table picked;
  picked.reserve(rows.size() * width);
  for (const std::size_t row : rows) {
    picked.insert(picked.end(), table.data() + row * width, table.data() + (row + 1) * width);
  }
  return picked;
}

Batch Pick(const Batch& batch, const Indices& rows) {
  Batch picked{.rows = rows.size(),
               .names = batch.names,
               .labels = Pick(batch.labels, rows),
               .ids = Pick(batch.ids, rows),
               .weights = Pick(batch.weights, batch.rows, rows),
               .times = Pick(batch.times, batch.rows, rows),
               .retracts = batch.retracts,
               .soft_classes = batch.soft_classes,
               .soft_labels = Pick(batch.soft_labels, batch.rows, rows)};
  picked.numbers.single = batch.numbers.single;
  picked.numbers.bytes = Pick(batch.numbers.bytes, batch.rows, rows);
  for (const TextColumn& column : batch.categories) picked.categories.push_back(Pick(column, rows));
  return picked;
}

}  // namespace

std::int32_t PartitionOf(std::string_view id, std::int32_t partitions) {
  return rd_kafka_msg_partitioner_murmur2(nullptr, id.data(), id.size(), partitions, nullptr,
                                          nullptr);
}

std::map<std::int32_t, Batch> Route(const Batch& batch, std::int32_t partitions,
                                    std::int32_t for_the_rest) {
  if (batch.ids.absent()) return {{for_the_rest, batch}};

  std::map<std::int32_t, Indices> rows;
  for (std::size_t row = 0; row < batch.rows; ++row) {
    const std::string_view id = batch.ids[row];
    rows[id.empty() ? for_the_rest : PartitionOf(id, partitions)].push_back(row);
  }

  std::map<std::int32_t, Batch> routed;
  for (const auto& [partition, own] : rows) routed.emplace(partition, Pick(batch, own));
  return routed;
}

}  // namespace efda::kafka
