// Rows that lack the same features are scored together.
#pragma once

#include <cmath>
#include <map>

#include "feature/rows.h"
#include "learn/gaussian/metric.h"

namespace efda {

// The live features that a row lacks.
inline void FindGaps(const Metric& metric, std::span<const double> numbers, Indices& gaps) {
  gaps.clear();
  std::ranges::copy_if(metric.live, std::back_inserter(gaps),
                       [numbers](std::size_t j) { return std::isnan(numbers[j]); });
}

// Calls `add(standard rows, gaps, scores)` for each set of gaps among the metric's live features.
template <typename AddScores>
void AddScoresByGaps(const Metric& metric, const Rows& rows, const Matrix& standard,
                     View<double> scores, AddScores add) {
  if (!rows.may_have_gaps) return add(standard, Indices(), scores);

  std::map<Indices, Indices> rows_by_gaps;
  Indices gaps;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    FindGaps(metric, rows.numbers[row], gaps);
    rows_by_gaps[gaps].push_back(row);
  }

  for (const auto& [shared, members] : rows_by_gaps) {
    Matrix own(members.size(), scores.columns);
    add(PickRows(standard.view(), members), shared, own.view());
    for (std::size_t member = 0; member < members.size(); ++member) {
      kernels::AddScaled(1, own[member], scores[members[member]]);
    }
  }
}

// The live features that are not among the gaps.
inline Indices Present(const Metric& metric, const Indices& gaps) {
  Indices present;
  std::ranges::set_difference(metric.live, gaps, std::back_inserter(present));
  return present;
}

}  // namespace efda
