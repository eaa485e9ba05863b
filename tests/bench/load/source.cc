#include "bench/load/source.h"

#include <cstring>
#include <fstream>
#include <map>
#include <utility>

#include "base/file.h"

namespace efda::bench {
namespace {

constexpr std::size_t kLabelDelay = 100'000;       // Events.
constexpr std::uint64_t kFirstId = 1'000'000'000;  // So that ids have ten characters.

TextColumn ColumnOf(std::span<const std::uint32_t> labels) {
  TextColumn column;
  std::map<std::uint32_t, std::uint32_t> codes;
  for (const std::uint32_t label : labels) {
    const auto [entry, is_new] = codes.try_emplace(label, codes.size());
    if (is_new) column.values.push_back(std::to_string(label));
    column.codes.push_back(entry->second);
  }
  return column;
}

}  // namespace

std::vector<std::uint32_t> ReadLabels(const Setup& setup) {
  const std::string bytes = ReadFile(setup.labels);
  std::vector<std::uint32_t> labels(bytes.size() / sizeof(std::uint32_t));
  std::memcpy(labels.data(), bytes.data(), bytes.size());
  return labels;
}

Source::Source(const Setup& setup, Take take)
    : setup_(setup),
      take_(std::move(take)),
      has_ids_(setup.operation == Operation::kIds || setup.operation == Operation::kPending ||
               setup.operation == Operation::kLate) {
  const std::vector<std::uint32_t> labels = ReadLabels(setup);
  std::ifstream values(setup.values, std::ios::binary);
  values.exceptions(std::ios::failbit);

  for (std::size_t first = 0; first + setup.block <= labels.size(); first += setup.block) {
    Batch& batch = events_.emplace_back(Batch{.rows = setup.block});
    batch.numbers.single = true;
    batch.numbers.bytes.resize(setup.block * setup.features * sizeof(float));
    values.read(batch.numbers.bytes.data(), std::ssize(batch.numbers.bytes));

    TextColumn column = ColumnOf(std::span(labels).subspan(first, setup.block));
    if (setup.operation == Operation::kLate) {
      late_labels_.push_back({.rows = setup.block, .labels = std::move(column)});
    } else if (!setup.is_unlabelled()) {
      batch.labels = std::move(column);
    }
  }
}

void Source::GiveBlock(std::vector<Batch>& batches, std::uint64_t number) {
  Batch& batch = batches[number % batches.size()];
  if (has_ids_) {
    batch.ids.Clear();
    const std::uint64_t first = kFirstId + number * batch.rows;
    for (std::uint64_t id = first; id < first + batch.rows; ++id) batch.ids.Add(std::to_string(id));
  }
  take_(number % setup_.models.size(), batch);
}

void Source::GiveLabels(std::uint64_t blocks_owed) {
  while (!late_labels_.empty() && given_ - labelled_ > blocks_owed) {
    GiveBlock(late_labels_, labelled_++);
  }
}

void Source::Give(std::size_t blocks) {
  for (; blocks > 0; --blocks) {
    GiveBlock(events_, given_++);
    GiveLabels(kLabelDelay / setup_.block);
  }
}

void Source::Settle() { GiveLabels(0); }

}  // namespace efda::bench
