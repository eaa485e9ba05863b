#include "engine/level_counts.h"

#include <utility>

namespace efda {
namespace {

constexpr double kCountless = 1e15;

std::string ArrayName(std::size_t column) { return "levels/" + std::to_string(column); }

}  // namespace

double& LevelCounts::RowsOf(std::size_t column, std::size_t level) {
  if (column >= rows_.size()) rows_.resize(column + 1);
  if (level >= rows_[column].size()) rows_[column].resize(level + 1);
  return rows_[column][level];
}

void LevelCounts::Count(const Tile& tile, double sign) {
  for (std::size_t column = 0; column < tile.rows.levels.columns; ++column) {
    for (std::size_t row = 0; row < tile.rows.size(); ++row) {
      if (tile.rows.levels[row][column] < 0 || tile.labels.classes[row] < 0) continue;
      const auto level = static_cast<std::size_t>(tile.rows.levels[row][column]);
      const double rows = RowsOf(column, level) += sign;
      if (rows <= 0) unused_.emplace_back(column, level);
    }
  }
}

void LevelCounts::Keep(const Alignment& alignment) {
  for (std::size_t j = 0; j < alignment.levels.size(); ++j) {
    const auto column = static_cast<std::size_t>(alignment.categoricals[j]);
    for (const std::int32_t level : alignment.levels[j]) {
      if (level >= 0) RowsOf(column, static_cast<std::size_t>(level)) = kCountless;
    }
  }
}

void LevelCounts::EraseUnused(Schema& schema) {
  for (const auto& [column, level] : std::exchange(unused_, {})) schema.EraseLevel(column, level);
}

void LevelCounts::Save(const Schema& schema, Arrays& arrays) const {
  for (std::size_t column = 0; column < schema.shape().categoricals; ++column) {
    Matrix rows(1, schema.levels(column).size());
    if (column < rows_.size()) std::ranges::copy(rows_[column], rows[0].begin());
    arrays.Put(ArrayName(column), std::move(rows));
  }
}

// Format 1 and the shares of partitions have no counts.
void LevelCounts::Load(const Schema& schema, Arrays& arrays) {
  for (std::size_t column = 0; column < schema.shape().categoricals; ++column) {
    const std::size_t levels = schema.levels(column).size();
    const Matrix rows = arrays.Has(ArrayName(column)) ? arrays.Take(ArrayName(column), 1, levels)
                                                      : Matrix(1, levels, kCountless);
    rows_.emplace_back(rows.values().begin(), rows.values().end());
  }
}

}  // namespace efda
