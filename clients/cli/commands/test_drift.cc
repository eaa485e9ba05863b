#include "cli/commands/test_drift.h"

namespace efda::cli {
namespace {

// A category of more levels is taken for ids, of which any test has new ones.
constexpr std::size_t kMostClosedLevels = 64;

Grid<std::int32_t> WithoutNewIds(const Schema& schema, View<const std::int32_t> levels) {
  Grid<std::int32_t> kept(levels.rows, levels.columns);
  for (std::size_t row = 0; row < levels.rows; ++row) {
    for (std::size_t j = 0; j < levels.columns; ++j) {
      const bool is_new = levels[row][j] == kUnseen && schema.levels(j).size() > kMostClosedLevels;
      kept[row][j] = is_new ? kNone : levels[row][j];
    }
  }
  return kept;
}

}  // namespace

std::vector<Alarm> TestDrift::Watch(const Model& model, const Batch& batch) {
  if (schema_.shape() != model.schema().shape()) schema_ = model.schema();

  std::vector<Alarm> raised;
  if (!batch.has_features()) return raised;
  Encoder encoder(batch, schema_, nullptr);
  std::vector<Refusal> refusals;
  while (const std::optional<Tile> tile = encoder.Next(refusals)) {
    Rows rows = tile->rows;
    const Grid<std::int32_t> levels = WithoutNewIds(schema_, rows.levels);
    rows.levels = levels;
    drift_.AddEvents(schema_, rows, /*now=*/0, raised);
  }
  return raised;
}

void TestDrift::AddLearned(const Model& model, const Batch& batch) {
  if (model.schema().features().empty()) return;
  Watch(model, batch);
  learned_ = drift_.events();
}

void TestDrift::AddTested(const Model& model, const Batch& batch) {
  for (Alarm& alarm : Watch(model, batch)) {
    alarm.event -= learned_;
    alarm.began = std::max(alarm.began, learned_ + 1) - learned_;
    alarms_.push_back(alarm);
  }
}

}  // namespace efda::cli
