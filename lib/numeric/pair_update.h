// Welford's update for two values, which the kernels and the statistics of pairs share.
#pragma once

#include <cstddef>
#include <cstdint>

namespace efda::pair {

// Of a pair's means, the first is their weight; of its sums, the centred product.
enum Field : std::uint8_t { kBoth, kHigher, kLower, kFields };

// Pairs of columns are in order of the higher, and then of the lower.
inline std::size_t Cell(std::size_t higher, std::size_t lower) {
  return higher * (higher - 1) / 2 + lower;
}

// A weight of 0 changes nothing.
inline void Update(double weight, double higher, double lower, double* means, double* sums) {
  const double before = means[kBoth];
  const double share = weight / (before + weight + 1e-300);
  const double of_higher = higher - means[kHigher];
  const double of_lower = lower - means[kLower];

  means[kBoth] += weight;
  means[kHigher] += share * of_higher;
  means[kLower] += share * of_lower;
  sums[kBoth] += before * share * of_higher * of_lower;
  sums[kHigher] += before * share * of_higher * of_higher;
  sums[kLower] += before * share * of_lower * of_lower;
}

}  // namespace efda::pair
