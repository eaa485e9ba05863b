#include "engine/log/recollection.h"

#include "base/limits.h"
#include "engine/log/bytes.h"

namespace efda {
namespace {

constexpr std::size_t kRows = 1024;

Recollection Start(const Event& event, const Columns& columns, std::vector<std::string> classes) {
  Recollection recollection{.batch = {.names = columns.numbers, .soft_classes = std::move(classes)},
                            .layout = event.layout};
  recollection.batch.numbers.single = columns.single;
  for (std::size_t j = 0; j < columns.categories.size(); ++j) {
    recollection.batch.categories.push_back(
        {.name = columns.categories[j], .type = columns.types[j]});
  }
  return recollection;
}

}  // namespace

void Recollect(const Event& event, const Columns& columns, Recollections& recollections) {
  const std::vector<Share> shares =
      IsSoft(event.label) ? SharesOf(event.label) : std::vector<Share>();
  std::vector<std::string> classes;
  classes.reserve(shares.size());
  for (const Share& share : shares) classes.push_back(share.name);

  if (recollections.empty() || recollections.back().layout != event.layout ||
      recollections.back().batch.rows == kRows || recollections.back().bytes > limits::kMebibyte ||
      recollections.back().batch.soft_classes != classes) {
    recollections.push_back(Start(event, columns, std::move(classes)));
  }

  Batch& batch = recollections.back().batch;
  std::string_view values = event.values;
  recollections.back().bytes += values.size();
  batch.numbers.bytes += bytes::Take(columns.number_bytes(), values);
  for (TextColumn& column : batch.categories) column.Add(bytes::TakeText(values));
  batch.labels.Add(shares.empty() ? event.label : "");
  for (const Share& share : shares) batch.soft_labels.push_back(share.share);

  if (event.weight != 1 || !batch.weights.empty()) {
    batch.weights.resize(batch.rows, 1);
    batch.weights.push_back(event.weight);
  }

  // An event that was stored without its position is still told from the others.
  Stamp& stamp = recollections.back().stamps.emplace_back(event.stamp);
  if (stamp.position == 0) stamp.position = static_cast<double>(event.serial) + 0.5;
  ++batch.rows;
}

}  // namespace efda
