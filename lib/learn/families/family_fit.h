// Each class's distribution for each feature, from the moments of the features' statistics.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "family/samples.h"

namespace efda {

struct FamilyFit {
  std::shared_ptr<const Family> family;
  std::vector<ColumnSummary> all;  // One for each statistic.
  Matrix sums;                     // For each class: its weight, then its sums of T(x).
  Matrix links;                    // Classes x links. No rows if the feature never had a value.
  Matrix variances;                // Of the links; infinite for a class that never had a value.

  // The family was chosen from the values, so a later one may lie outside it, and counts as
  // missing.
  bool is_chosen = false;

  // If not, the feature is left out of the scores.
  [[nodiscard]] bool varies() const {
    return std::ranges::any_of(all, [](const ColumnSummary& column) { return column.total > 0; });
  }
};

// Each class on its own.
FamilyFit FitFamily(std::shared_ptr<const Family> family, const Samples& samples,
                    Estimator estimator);

// Draws each link towards those of the other classes, by how much of their difference is noise.
void ShrinkTogether(std::span<FamilyFit> fits);

}  // namespace efda
