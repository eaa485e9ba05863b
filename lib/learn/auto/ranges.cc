#include "learn/auto/ranges.h"

#include <algorithm>
#include <cmath>

#include "feature/counter.h"

namespace efda {
namespace {

// A range of fewer values says little.
constexpr std::size_t kFewestValues = 16;
constexpr std::size_t kFewestRepeats = 3;

// In widths of the range: how far beyond it a value counts as missing, if the tails are light; and
// how far it is clearly outside.
constexpr double kFar = 4;
constexpr double kOutside = 0.25;

// One end of a column's values, as if it were the upper one.
struct End {
  void Add(double value) {
    if (value < next) return;
    if (value > extreme) {
      next = extreme;
      extreme = value;
      repeats = 0;
    }
    value == extreme ? static_cast<void>(++repeats) : static_cast<void>(next = value);
  }

  double extreme = -HUGE_VAL;
  double next = -HUGE_VAL;  // The nearest other value.
  std::size_t repeats = 0;
};

// The heavier the tails, the farther a real value may lie beyond those seen so far.
double Reach(double width, std::span<const double> quantiles) {
  const double spread = quantiles[3 * quantiles.size() / 4] - quantiles[quantiles.size() / 4];
  return kFar * width * std::clamp(width / (6 * spread), 1.0, 25.0);
}

}  // namespace

std::vector<double> Quantiles(ConstView numbers, std::size_t column, std::size_t most) {
  std::vector<double> values;
  values.reserve(numbers.rows);
  for (std::size_t row = 0; row < numbers.rows; ++row) {
    if (!std::isnan(numbers[row][column])) values.push_back(numbers[row][column]);
  }

  const std::size_t count = std::min(most, values.size());
  for (std::size_t i = 0; i < count; ++i) values[i] = values[i * values.size() / count];
  values.resize(count);
  std::ranges::sort(values);
  return values;
}

Ranges::Ranges(ConstView numbers, std::span<const Stamp> stamps) {
  for (std::size_t j = 0; j < numbers.columns; ++j) AddColumn(numbers.Columns(j, 1), stamps);
}

void Ranges::AddColumn(ConstView numbers, std::span<const Stamp> stamps) {
  End upper;
  End lower;  // Of the negated values.
  std::size_t count = 0;
  for (std::size_t row = 0; row < numbers.rows; ++row) {
    if (const double value = numbers[row][0]; !std::isnan(value)) {
      upper.Add(value);
      lower.Add(-value);
      ++count;
    }
  }

  // A sentinel is repeated, and lies far from a range of other values.
  const std::vector<double> quantiles = Quantiles(numbers, 0, 2 * kFewestValues);
  const double inner = upper.next + lower.next;
  const auto is_sentinel = [&](const End& end) {
    return end.repeats >= kFewestRepeats &&
           count >= upper.repeats + lower.repeats + kFewestValues && inner > 0 &&
           end.extreme - end.next > 5 * kFar * inner;
  };
  const double highest = is_sentinel(upper) ? upper.next : upper.extreme;
  const double lowest = is_sentinel(lower) ? -lower.next : -lower.extreme;
  const bool has_sentinel = is_sentinel(upper) || is_sentinel(lower);

  const double width = highest - lowest;
  double reach = count >= kFewestValues && width > 0 ? Reach(width, quantiles) : HUGE_VAL;
  if (has_sentinel) reach = kFar * width;
  if (count == numbers.rows && CountsEvents(numbers, stamps)) reach = -width - 1;

  lowest_.push_back(lowest);
  highest_.push_back(highest);
  const std::size_t few = quantiles.size() / 16;
  bulks_.push_back(
      count > 0 ? std::pair(quantiles[few], quantiles.rbegin()[static_cast<std::ptrdiff_t>(few)])
                : std::pair(lowest, highest));
  floors_.push_back(count > 0 ? lowest - reach : -HUGE_VAL);
  ceilings_.push_back(count > 0 ? highest + reach : HUGE_VAL);
  sentinels_.push_back(has_sentinel);
}

void Ranges::Include(std::span<const double> numbers) {
  for (std::size_t j = 0; j < floors_.size(); ++j) {
    if (IsCounter(j) || sentinels_[j]) continue;
    if (numbers[j] < floors_[j]) floors_[j] = 2 * numbers[j] - highest_[j];
    if (numbers[j] > ceilings_[j]) ceilings_[j] = 2 * numbers[j] - lowest_[j];
  }
}

Rows Ranges::Masked(const Rows& rows, Matrix& storage) const {
  const auto is_far = [this](std::span<const double> numbers, std::size_t j) {
    return static_cast<int>(numbers[j] < floors_[j]) | static_cast<int>(numbers[j] > ceilings_[j]);
  };

  int has_far = 0;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t j = 0; j < floors_.size(); ++j) has_far |= is_far(rows.numbers[row], j);
  }
  if (has_far == 0) return rows;

  const View<double> masked = storage.Reuse(rows.size(), rows.numbers.columns);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    std::ranges::copy(rows.numbers[row], masked[row].begin());
    for (std::size_t j = 0; j < floors_.size(); ++j) {
      if (is_far(masked[row], j) != 0) masked[row][j] = NAN;
    }
  }
  return {masked, rows.levels, /*may_have_gaps=*/true, rows.absent};
}

bool Ranges::Covers(std::span<const double> numbers, const Ranges& other) const {
  for (std::size_t j = 0; j < std::min(lowest_.size(), other.lowest_.size()); ++j) {
    const double margin = kOutside * (highest_[j] - lowest_[j]);
    const double value = numbers[j];
    const auto [low, high] = other.bulks_[j];
    const bool is_outside = value < lowest_[j] - (low < lowest_[j] ? 0 : margin) ||
                            value > highest_[j] + (high > highest_[j] ? 0 : margin);
    const bool is_within = value >= other.lowest_[j] && value <= other.highest_[j];
    if (is_outside && is_within && lowest_[j] <= highest_[j] && !IsCounter(j)) return false;
  }
  return true;
}

}  // namespace efda
