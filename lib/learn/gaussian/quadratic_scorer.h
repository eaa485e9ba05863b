// Scores for classes that each have their own covariance: Gaussian, or Student's t where that
// covariance is uncertain. A missing value is integrated out.
#pragma once

#include <memory>
#include <vector>

#include "learn/gaussian/discriminants.h"
#include "learn/scorer.h"

namespace efda {

struct ClassSpread {
  Matrix covariance;   // In the metric's standard units.
  double tail_weight;  // 1 / degrees of freedom; 0 for a Gaussian.

  [[nodiscard]] std::size_t bytes() const { return HeapBytes(covariance); }
};

// The discriminants give the means, the units and the confidence. Null if no feature varies.
std::unique_ptr<Scorer> MakeQuadraticScorer(Discriminants discriminants,
                                            std::vector<ClassSpread> spreads);

}  // namespace efda
