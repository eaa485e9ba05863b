// The features that only repeat others: copies, near-copies and linear combinations, such as the
// last of a one-hot set. They bring no evidence of their own, so an estimate must not count them.
#pragma once

#include <vector>

#include "learn/gaussian/metric.h"

namespace efda {

// In standard units, the feature dependents[i] is loadings[i] . x, plus noise of the variance
// residuals[i]. No dependent has a loading.
struct Redundancy {
  Indices dependents;
  Matrix loadings;  // Dependents x all features.
  std::vector<double> residuals;

  // `sample` is the SampleMetric() of the moments. The order of the features only breaks ties.
  static Redundancy Of(const Metric& sample, const Moments& moments);

  // The features that are not dependents, in their order.
  [[nodiscard]] Indices IndependentAmong(const Indices& features) const;

  // What the correlations would be if the other features were uncorrelated.
  [[nodiscard]] Matrix ShrinkageTarget() const;
};

}  // namespace efda
