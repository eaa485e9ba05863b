#include "cli/commands/label_delay.h"

#include <utility>

namespace efda::cli {

bool LabelDelay::Apply(const Batch& batch, std::uint64_t line, const Sink& sink,
                       std::vector<LineError>& refused) {
  const Applied applied = model_.Apply(batch, now_, sink);
  repeats_.Add(applied);
  for (const Refusal& refusal : applied.refusals)
    refused.push_back({line, refusal.column, refusal.message});
  if (!applied.waiting.empty() && model_.log().state().evicted[0] > 0) {
    refused.push_back({line, "", "its event was evicted before its label came; raise memory_mb"});
  }
  return applied.refusals.empty();
}

void LabelDelay::Release(std::uint64_t events, std::vector<LineError>& refused) {
  for (; !held_.empty() && held_.front().due <= events; held_.pop_front()) {
    Apply(held_.front().batch, held_.front().line, [](const Scored&) {}, refused);
  }
}

void LabelDelay::Take(const Chunk& chunk, const Sink& sink, std::vector<LineError>& refused) {
  for (std::size_t row = 0; row < chunk.batch.rows; ++row) {
    const std::uint64_t line = chunk.lines[row];
    const Sink at_row = [&](Scored scored) {
      scored.rows = {&row, 1};
      if (sink) sink(scored);
    };

    // A row that is about an earlier event is as late as the file has it.
    Batch event = chunk.batch.Slice(row, 1);
    if (std::string storage; LabelOf(event, 0, storage).empty() || model_.log().Has(event.ids[0])) {
      Apply(event, line, at_row, refused);
    } else {
      if (event.ids[0].empty()) event.ids = TextColumn::Of({fmt::format("\u2060{}", line)});
      Batch label{.rows = 1,
                  .labels = std::exchange(event.labels, {}),
                  .ids = event.ids,
                  .soft_classes = std::exchange(event.soft_classes, {}),
                  .soft_labels = std::exchange(event.soft_labels, {})};
      if (Apply(event, line, at_row, refused))
        held_.push_back({seen_ + events_, line, std::move(label)});
    }
    Release(seen_++, refused);
  }
}

}  // namespace efda::cli
