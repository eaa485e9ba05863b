#include "learn/auto/trends.h"

#include <array>
#include <cmath>

#include "base/limits.h"
#include "learn/auto/stored.h"

namespace efda {
namespace {

// In events. The first average is the last value.
constexpr std::array kHorizons{1.0, 8.0, 64.0};

}  // namespace

void Trends::Grow(std::size_t numbers, std::size_t classes) {
  const std::size_t known = averages_.rows();
  averages_.Grow(numbers, kHorizons.size());
  std::ranges::fill(averages_.values().subspan(known * kHorizons.size()), NAN);
  reservoir_.Grow(classes);
  forest_.Grow(classes);
}

// Halved, so that they are within the limit on numbers.
Rows Trends::ChangesOf(const Rows& row) const {
  thread_local Matrix changes;
  double* next = changes.Reuse(1, averages_.values().size()).data;
  for (std::size_t j = 0; j < averages_.rows(); ++j) {
    for (const double average : averages_[j]) *next++ = (row.numbers[0][j] - average) / 2;
  }
  return {changes, {&last_class_, 1, 1}, /*may_have_gaps=*/true};
}

Forest::Cells Trends::Score(const Rows& row, View<double> scores) const {
  const Forest::Cells cells = forest_.CellsOf(ChangesOf(row));
  forest_.Score(cells, scores);
  return cells;
}

void Trends::Keep(const Example& example) { reservoir_.Add({ChangesOf(example.row), example.k}); }

void Trends::Learn(const Forest::Cells& cells, std::size_t k) {
  forest_.Count(cells, k, 1);
  forest_.Tend(reservoir_);
}

void Trends::Follow(const Example& example) {
  for (std::size_t j = 0; j < averages_.rows(); ++j) {
    const double value = example.row.numbers[0][j];
    for (std::size_t i = 0; i < kHorizons.size() && !std::isnan(value); ++i) {
      double& average = averages_[j][i];
      average = std::isnan(average) ? value : value + (average - value) * (1 - 1 / kHorizons[i]);
    }
  }
  last_class_ = static_cast<std::int32_t>(example.k);
}

Shape Trends::shape() const {
  return {.numbers = averages_.values().size(),
          .categoricals = 1,
          .classes = reservoir_.class_weights().size()};
}

void Trends::Save(Arrays& arrays) const {
  Matrix averages = averages_;
  std::ranges::replace_if(averages.values(), [](double x) { return std::isnan(x); }, kStoredGap);
  arrays.Put("averages", std::move(averages));
  arrays.PutCounts("last_class", {static_cast<std::size_t>(last_class_ + 1)});
  reservoir_.Save(shape(), arrays);
  forest_.Save(arrays);
}

void Trends::Load(Arrays& arrays) {
  averages_ = arrays.Take("averages", averages_.rows(), kHorizons.size());
  std::ranges::replace_if(
      averages_.values(), [](double x) { return std::abs(x) > limits::kMagnitude; }, NAN);
  last_class_ =
      static_cast<std::int32_t>(arrays.TakeCounts("last_class", {shape().classes})[0]) - 1;
  reservoir_.Load(shape(), arrays);
  forest_.Load(shape(), arrays);
}

}  // namespace efda
