#include "learn/auto/kept_rows.h"

#include <cmath>

#include "base/limits.h"
#include "learn/auto/stored.h"

namespace efda {
namespace {

template <typename T>
void WidenGrid(std::size_t columns, T gap, Grid<T>& grid) {
  const std::size_t old_columns = grid.columns();
  if (columns <= old_columns) return;
  grid.Grow(grid.rows(), columns);
  for (std::size_t row = 0; row < grid.rows(); ++row) {
    std::ranges::fill(grid[row].subspan(old_columns), gap);
  }
}

template <typename T>
void PutRow(std::span<const T> values, std::size_t place, T gap, Grid<T>& grid) {
  WidenGrid(values.size(), gap, grid);
  if (place == grid.rows()) grid.Grow(place + 1, grid.columns());
  std::ranges::copy(values, grid[place].begin());
  std::ranges::fill(grid[place].subspan(values.size()), gap);
}

template <typename T, typename IsGap>
bool HaveSameValues(std::span<const T> left, std::span<const T> right, IsGap is_gap) {
  if (left.size() > right.size()) std::swap(left, right);
  const auto same = [is_gap](T a, T b) { return a == b || (is_gap(a) && is_gap(b)); };
  return std::ranges::equal(left, right.first(left.size()), same) &&
         std::ranges::all_of(right.subspan(left.size()), is_gap);
}

}  // namespace

bool AreSame(const Rows& left, const Rows& right) {
  return HaveSameValues(left.numbers[0], right.numbers[0],
                        [](double x) { return std::isnan(x); }) &&
         HaveSameValues(left.levels[0], right.levels[0], [](std::int32_t x) { return x < 0; });
}

void KeptRows::Widen(const Shape& shape) {
  WidenGrid<double>(shape.numbers, NAN, numbers_);
  WidenGrid(shape.categoricals, kNone, levels_);
}

void KeptRows::Put(std::size_t place, const Example& example) {
  PutRow<double>(example.row.numbers[0], place, NAN, numbers_);
  PutRow(example.row.levels[0], place, kNone, levels_);
  for (std::int32_t& level : levels_[place]) level = std::max(level, kNone);
  classes_.resize(numbers_.rows());
  weights_.resize(numbers_.rows());
  classes_[place] = static_cast<std::int32_t>(example.k);
  weights_[place] = example.weight;
}

KeptRows KeptRows::Pick(const Indices& chosen) const {
  KeptRows picked;
  picked.numbers_ = PickRows(numbers_.view(), chosen);
  picked.levels_ = PickRows(levels_.view(), chosen);
  for (const std::size_t row : chosen) {
    picked.classes_.push_back(classes_[row]);
    picked.weights_.push_back(weights_[row]);
  }
  return picked;
}

KeptRows KeptRows::Thinned(std::size_t count) const {
  Indices chosen(std::min(count, size()));
  for (std::size_t i = 0; i < chosen.size(); ++i) chosen[i] = i * size() / chosen.size();
  return Pick(chosen);
}

std::optional<std::size_t> KeptRows::Find(const Example& example) const {
  for (std::size_t row = size(); row-- > 0;) {
    if ((*this)[row].k == example.k && AreSame((*this)[row].row, example.row)) return row;
  }
  return std::nullopt;
}

bool KeptRows::Remove(const Example& example) {
  const std::optional<std::size_t> row = Find(example);
  if (!row) return false;

  Indices others(size() - 1);
  for (std::size_t i = 0; i < others.size(); ++i) others[i] = i < *row ? i : i + 1;
  *this = Pick(others);
  return true;
}

void KeptRows::Clear() {
  numbers_.Clear();
  levels_.Clear();
  classes_.clear();
  weights_.clear();
}

void KeptRows::ScaleClasses(std::span<const double> factors) {
  for (std::size_t row = 0; row < size(); ++row) {
    weights_[row] = std::max(weights_[row] * factors[(*this)[row].k], kLeastWeight);
  }
}

void KeptRows::Regroup(const Places& classes) {
  Indices left;
  for (std::size_t row = 0; row < size(); ++row) {
    classes_[row] = classes[static_cast<std::size_t>(classes_[row])];
    if (classes_[row] >= 0) left.push_back(row);
  }
  *this = Pick(left);
}

// A stored row is its numbers, each level + 1, its class and its weight.
void KeptRows::Save(const std::string& prefix, const Shape& shape, Arrays& arrays) const {
  Matrix stored(size(), shape.numbers + shape.categoricals + 2);
  for (std::size_t row = 0; row < size(); ++row) {
    double* next = stored[row].data();
    for (std::size_t j = 0; j < shape.numbers; ++j) {
      const bool has_value = j < numbers_.columns() && !std::isnan(numbers_[row][j]);
      *next++ = has_value ? numbers_[row][j] : kStoredGap;
    }
    for (std::size_t j = 0; j < shape.categoricals; ++j) {
      *next++ = j < levels_.columns() ? levels_[row][j] + 1 : 0;
    }
    *next++ = classes_[row];
    *next = weights_[row];
  }
  PutRows(prefix + "rows", std::move(stored), arrays);
}

void KeptRows::Load(const std::string& prefix, const Shape& shape, std::size_t most_rows,
                    Arrays& arrays) {
  const Matrix stored =
      TakeRows(prefix + "rows", most_rows, shape.numbers + shape.categoricals + 2, arrays);
  *this = KeptRows();
  numbers_ = Matrix(stored.rows(), shape.numbers);
  levels_ = Grid<std::int32_t>(stored.rows(), shape.categoricals);

  for (std::size_t row = 0; row < stored.rows(); ++row) {
    const double* next = stored[row].data();
    for (double& number : numbers_[row]) {
      number = std::abs(*next) <= limits::kMagnitude ? *next : NAN;
      ++next;
    }
    for (std::int32_t& level : levels_[row]) {
      level = static_cast<std::int32_t>(IndexBelow(limits::kCategories + 1, *next++)) - 1;
    }
    classes_.push_back(static_cast<std::int32_t>(IndexBelow(shape.classes, *next++)));
    Require(*next > 0 && *next <= kMostStoredWeight);
    weights_.push_back(*next);
  }
}

}  // namespace efda
