// What the families of unbounded counts share.
#pragma once

#include "family/family.h"

namespace efda {

// The log of the mean count, for counts of variance mean + mean^2 / dispersion.
inline Link LogRate(const Sample& sample, double dispersion, Estimator estimator) {
  if (estimator == Estimator::kMaximumLikelihood) return {FiniteLog(sample.means[0])};

  // A conjugate prior at the common rate, worth one row or half a count, whichever is less.
  const double common = sample.all[0].mean;
  const double prior_rows = std::min(1.0, 0.5 / common);
  const double rows = sample.weight + prior_rows;
  const double rate = (sample.weight * sample.means[0] + prior_rows * common) / rows;

  // Many zeros where counts are expected are strong evidence, though their own rate has none.
  return {FiniteLog(rate), (1 / std::max(rate, common) + 1 / dispersion) / rows};
}

}  // namespace efda
