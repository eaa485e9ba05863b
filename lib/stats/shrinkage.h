// What keeps estimates sound on few rows. All of it is free of units and fades as rows accumulate.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "stats/moments.h"

namespace efda {

enum class Estimator : std::uint8_t {
  kShrunk,             // The default.
  kMaximumLikelihood,  // The textbook's.
};

// total / count for a positive quantity such as a variance, steadied by `fallback`. That counts as
// one row while the total is 0. Otherwise its say halves with each row, so that one class far from
// the others cannot blur them.
double Steadied(double total, double count, double fallback);

// A column's variance within classes, steadied by its variance over all of them.
double WithinVariance(const ColumnSummary& column);

// How much the classes differ in one respect: chi-squared on `freedom` degrees if they do not.
struct Contrast {
  double statistic = 0;
  double freedom = 0;
};

// The share of each contrast that is noise, between 0 and 1, by empirical Bayes. Contrasts are
// judged together, and one has its own say only once it stands out among so many.
std::vector<double> NoiseShares(std::span<const Contrast> contrasts);

// The precision at which an estimate is half noise, for estimates of these precisions whose
// contrast has this noise share. An estimate of precision p keeps p / (p + this) of its distance
// from the others.
double NoisePrecision(std::span<const double> precisions, double noise_share);

}  // namespace efda
