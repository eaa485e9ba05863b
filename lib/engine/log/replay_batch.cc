#include "engine/log/replay_batch.h"

#include "base/limits.h"
#include "engine/log/bytes.h"

namespace efda {
namespace {

constexpr std::size_t kRows = 1024;

ReplayBatch Start(const Event& event, const Columns& columns, std::vector<std::string> classes) {
  ReplayBatch replay{.batch = {.names = columns.numbers, .soft_classes = std::move(classes)},
                     .layout = event.layout};
  replay.batch.numbers.single = columns.single;
  for (std::size_t j = 0; j < columns.categories.size(); ++j) {
    replay.batch.categories.push_back({.name = columns.categories[j], .type = columns.types[j]});
  }
  return replay;
}

}  // namespace

void AddToReplay(const Event& event, const Columns& columns, ReplayBatches& replays) {
  const std::vector<Share> shares =
      IsSoft(event.label) ? SharesOf(event.label) : std::vector<Share>();
  std::vector<std::string> classes;
  classes.reserve(shares.size());
  for (const Share& share : shares) classes.push_back(share.name);

  if (replays.empty() || replays.back().layout != event.layout ||
      replays.back().batch.rows == kRows || replays.back().bytes > limits::kMebibyte ||
      replays.back().batch.soft_classes != classes) {
    replays.push_back(Start(event, columns, std::move(classes)));
  }

  Batch& batch = replays.back().batch;
  std::string_view values = event.values;
  replays.back().bytes += values.size();
  batch.numbers.bytes += bytes::Take(columns.number_bytes(), values);
  for (TextColumn& column : batch.categories) column.Add(bytes::TakeText(values));
  batch.labels.Add(shares.empty() ? event.label : "");
  for (const Share& share : shares) batch.soft_labels.push_back(share.share);

  if (event.weight != 1 || !batch.weights.empty()) {
    batch.weights.resize(batch.rows, 1);
    batch.weights.push_back(event.weight);
  }

  // An event that was stored without its position is still told from the others.
  Stamp& stamp = replays.back().stamps.emplace_back(event.stamp);
  if (stamp.position == 0) stamp.position = static_cast<double>(event.serial) + 0.5;
  ++batch.rows;
}

}  // namespace efda
