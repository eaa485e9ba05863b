#include "learn/auto/extent.h"

#include <cmath>

#include "learn/auto/stored.h"
#include "numeric/kernels.h"

namespace efda {
namespace {

// Later levels are counted with the last of these.
constexpr std::size_t kLevels = 64;

// The whole has more beyond a range's end if this share of its rows is there, over what chance
// gives.
constexpr double kShareBeyond = 0.02;

// A level counts as lacking if it should have come this often.
constexpr double kExpectedRows = 8;

std::size_t PlaceOf(std::int32_t level) {
  return std::min(static_cast<std::size_t>(level), kLevels - 1);
}

}  // namespace

void Extent::Add(const Rows& row) {
  ++rows_;
  ranges_.resize(std::max(ranges_.size(), row.numbers.columns));
  for (std::size_t j = 0; const double value : row.numbers[0]) {
    Range& range = ranges_[j++];
    range.lowest = std::min(range.lowest, value);  // Both ignore NaN.
    range.highest = std::max(range.highest, value);
  }

  counts_.Grow(std::max(counts_.rows(), row.levels.columns), kLevels);
  for (std::size_t j = 0; j < row.levels.columns; ++j) {
    const std::int32_t level = row.levels[0][j];
    if (level >= 0) ++counts_[j][PlaceOf(level)];
  }
}

double Extent::CountOf(std::size_t feature, std::int32_t level) const {
  return feature < counts_.rows() && level >= 0 ? counts_[feature][PlaceOf(level)] : 0;
}

bool Extent::IsWidenedBy(const Rows& row) const {
  for (std::size_t j = 0; j < row.numbers.columns; ++j) {
    const bool had_value = j < ranges_.size() && ranges_[j].lowest <= ranges_[j].highest;
    if (!had_value && !std::isnan(row.numbers[0][j])) return true;
  }
  for (std::size_t j = 0; j < row.levels.columns; ++j) {
    if (row.levels[0][j] == 0 && CountOf(j, 0) == 0) return true;  // Its first level.
  }
  return false;
}

void Extent::Compare(ConstView sample) {
  const double many = static_cast<double>(sample.rows) * (kShareBeyond + kExpectedRows / rows_);
  for (std::size_t j = 0; j < std::min(ranges_.size(), sample.columns); ++j) {
    Range& range = ranges_[j];
    double below = 0;
    double above = 0;
    for (std::size_t row = 0; row < sample.rows; ++row) {
      below += sample[row][j] < range.lowest ? 1 : 0;
      above += sample[row][j] > range.highest ? 1 : 0;
    }
    range.has_more_below = below > many;
    range.has_more_above = above > many;
  }
}

bool Extent::Lacks(const Rows& row, const Extent& whole) const {
  for (std::size_t j = 0; const Range& range : ranges_) {
    const double value = row.numbers[0][j++];
    if (range.has_more_below && value < range.lowest) return true;
    if (range.has_more_above && value > range.highest) return true;
  }

  for (std::size_t j = 0; j < row.levels.columns; ++j) {
    const std::int32_t level = row.levels[0][j];
    const double expected = whole.CountOf(j, level) / whole.rows_ * rows_;
    if (CountOf(j, level) == 0 && expected >= kExpectedRows) return true;
  }
  return false;
}

void Extent::Save(const Shape& shape, Arrays& arrays) const {
  Matrix ranges(shape.numbers, 4);
  for (std::size_t j = 0; j < shape.numbers; ++j) {
    const Range range = j < ranges_.size() ? ranges_[j] : Range();
    ranges[j][0] = range.lowest;
    ranges[j][1] = range.highest;
    ranges[j][2] = range.has_more_below ? 1 : 0;
    ranges[j][3] = range.has_more_above ? 1 : 0;
  }
  Matrix counts = counts_;
  counts.Grow(shape.categoricals, kLevels);

  arrays.Put("extent/rows", Matrix(1, 1, rows_));
  arrays.Put("extent/ranges", std::move(ranges));
  arrays.Put("extent/levels", std::move(counts));
}

void Extent::Load(const Shape& shape, Arrays& arrays) {
  rows_ = TakeWeights("extent/rows", 1, arrays)[0];
  const Matrix ranges = arrays.Take("extent/ranges", shape.numbers, 4);
  ranges_.clear();
  for (std::size_t j = 0; j < shape.numbers; ++j) {
    ranges_.push_back({ranges[j][0], ranges[j][1], ranges[j][2] != 0, ranges[j][3] != 0});
  }
  counts_ = arrays.TakeNonNegative("extent/levels", shape.categoricals, kLevels);
}

}  // namespace efda
