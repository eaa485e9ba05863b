#include "stats/shrinkage.h"

#include <algorithm>
#include <cmath>

namespace efda {
namespace {

// If the true differences are normal, statistic * u is chi-squared, where u is the noise share.
// This is the mode of u^(freedom/2 + 1) (1 - u)^(1/4) exp(-u statistic / 2): close to James and
// Stein's freedom / statistic, but always below 1, so that weak evidence still counts a little.
double NoiseShare(Contrast contrast) {
  const double a = contrast.freedom / 2 + 1;
  const double b = std::min(contrast.statistic, 1e100) / 2;
  const double sum = a + b + 0.25;
  return 2 * a / (sum + std::sqrt(std::max(sum * sum - 4 * a * b, 1.0 / 16)));
}

}  // namespace

double Steadied(double total, double count, double fallback) {
  const double rows = total > 0 ? std::exp2(-count) : 1;
  return (total + rows * fallback) / (count + rows);
}

double WithinVariance(const ColumnSummary& column) {
  return Steadied(column.within, column.freedom, column.total / column.weight);
}

std::vector<double> NoiseShares(std::span<const Contrast> contrasts) {
  // About the largest that so many contrasts reach by chance (Laurent and Massart's tail bound).
  const double log_count = std::log(static_cast<double>(contrasts.size()));
  const auto chance = [log_count](double freedom) {
    return freedom + 2 * std::sqrt(freedom * log_count) + 2 * log_count;
  };

  Contrast common;
  for (const Contrast& contrast : contrasts) {
    common.statistic += std::min(contrast.statistic, chance(contrast.freedom));
    common.freedom += contrast.freedom;
  }

  std::vector<double> shares;
  shares.reserve(contrasts.size());
  for (const Contrast& contrast : contrasts) {
    const double own = NoiseShare({contrast.statistic, chance(contrast.freedom)});
    shares.push_back(std::min(own, NoiseShare(common)));
  }
  return shares;
}

double NoisePrecision(std::span<const double> precisions, double noise_share) {
  // The typical precision, as in the analysis of variance of unequal groups: twice the sum of
  // products of pairs, over the sum and the degrees of freedom. Built up so that nothing cancels.
  double sum = 0;
  double pairs_over_sum = 0;
  double freedom = -1;
  for (const double precision : precisions) {
    if (precision == 0) continue;
    pairs_over_sum = (pairs_over_sum + precision) * (sum / (sum + precision));
    sum += precision;
    ++freedom;
  }
  return freedom > 0 ? 2 * pairs_over_sum / freedom * noise_share / (1 - noise_share) : 0;
}

}  // namespace efda
