// A family whose one statistic is Gamma distributed with a known shape, so that
// eta = -shape / mean(T). The link is that log mean.
#pragma once

#include <cmath>

#include "family/family.h"

namespace efda {

// The log of the mean of the first statistic.
inline Link LogMean(const Sample& sample, double shape, Estimator estimator) {
  if (estimator == Estimator::kMaximumLikelihood) return {FiniteLog(sample.means[0])};

  const double count = shape * sample.weight;
  const double mean = Steadied(count * sample.means[0], count, sample.all[0].mean);
  return {FiniteLog(mean), (1 + 0.5 / count) / count};
}

class ScaleFamily : public Family {
 public:
  explicit ScaleFamily(Traits traits, double shape = 1)
      : Family(std::move(traits)), shape_(shape) {}

  [[nodiscard]] Links Estimate(const Sample& sample, Estimator estimator) const final {
    return {LogMean(sample, shape_, estimator)};
  }

  [[nodiscard]] Member At(std::span<const double> links) const final {
    const double mean = std::exp(links[0]);
    return {.parameters = Parameters(mean), .natural = {-shape_ / mean}};
  }

 private:
  [[nodiscard]] virtual std::vector<double> Parameters(double mean) const = 0;

  [[nodiscard]] Jet LogPartition(const Jet& eta, const Jet& /*none*/) const final {
    return -shape_ * Log(-eta);
  }

  double shape_;
};

}  // namespace efda
