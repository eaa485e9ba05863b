// Each class's distribution for each feature, from the moments of the features' statistics.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "family/family.h"
#include "stats/moments.h"

namespace efda {

// A numeric feature, and where its statistics are among the moments' columns.
struct FamilyColumn {
  std::unique_ptr<Family> family;
  std::size_t first = 0;

  [[nodiscard]] std::size_t count() const { return family->traits().statistics.size(); }
};

struct FamilyFit {
  std::span<const ColumnSummary> all;  // One for each statistic.
  Matrix links;                        // Classes x links. No rows if the feature never had a value.
  Matrix variances;                    // Of the links; infinite for a class that never had a value.

  // If not, the feature is left out of the scores.
  [[nodiscard]] bool varies() const { return all[0].total > 0; }
};

// `summaries` are those of the moments, and must outlive the result.
std::vector<FamilyFit> FitFamilies(std::span<const FamilyColumn> columns, const Moments& moments,
                                   std::span<const ColumnSummary> summaries, Estimator estimator);

}  // namespace efda
