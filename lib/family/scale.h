// What the families share whose statistic is Gamma distributed with a known shape: the exponential,
// the Gamma and the Weibull.
#pragma once

#include "family/family.h"

namespace efda {

// The log of the mean of the first statistic.
inline Link LogMean(const Sample& sample, double shape, Estimator estimator) {
  if (estimator == Estimator::kMaximumLikelihood) return {FiniteLog(sample.means[0])};

  const double count = shape * sample.weight;
  const double mean = Steadied(count * sample.means[0], count, sample.all[0].mean);
  return {FiniteLog(mean), (1 + 0.5 / count) / count};
}

}  // namespace efda
