#include "learn/gaussian/gaps.h"

#include <cmath>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>
#include <absl/types/span.h>

namespace efda {
namespace {

// Writes them into room for all live features, and counts them. It has no branch that depends on
// the row.
std::size_t ListGaps(const Metric& metric, std::span<const double> numbers, std::size_t* gaps) {
  std::size_t count = 0;
  for (const std::size_t j : metric.live) {
    gaps[count] = j;
    count += static_cast<std::size_t>(std::isnan(numbers[j]));
  }
  return count;
}

}  // namespace

Indices GapsOf(const Metric& metric, std::span<const double> numbers) {
  Indices gaps(metric.live.size());
  gaps.resize(ListGaps(metric, numbers, gaps.data()));
  return gaps;
}

Indices Present(const Metric& metric, std::span<const std::size_t> gaps) {
  Indices present;
  std::ranges::set_difference(metric.live, gaps, std::back_inserter(present));
  return present;
}

void ForEachSetOfGaps(const Metric& metric, ConstView numbers,
                      const std::function<void(const Gaps&)>& visit) {
  Grid<std::size_t> lists(numbers.rows, metric.live.size());
  absl::flat_hash_map<absl::Span<const std::size_t>, absl::InlinedVector<std::size_t, 2>> sets;
  sets.reserve(numbers.rows);
  for (std::size_t row = 0; row < numbers.rows; ++row) {
    std::size_t* const list = lists[row].data();
    sets[{list, ListGaps(metric, numbers[row], list)}].push_back(row);
  }
  for (const auto& [columns, rows] : sets)
    visit({{columns.data(), columns.size()}, {rows.data(), rows.size()}});
}

}  // namespace efda
