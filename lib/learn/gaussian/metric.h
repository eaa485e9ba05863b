// A pooled covariance in the form that discriminants need: in standard units, with its inverse.
// The covariance of features i and j is covariance[i][j] / (scale[i] * scale[j]).
#pragma once

#include <cstdint>
#include <vector>

#include "numeric/matrix.h"
#include "stats/moments.h"
#include "stats/shrinkage.h"

namespace efda {

struct Metric {
  std::vector<double> centre;  // The mean of all rows.
  std::vector<double> scale;   // 1 / standard deviation, or 0 for a feature that is left out.
  Matrix covariance;
  Matrix precision;  // Its inverse or, if `singular`, a pseudo-inverse.
  bool singular = false;

  Indices live;          // The features that are not left out.
  double freedom = 0;    // Of the scatter.
  double dimension = 0;  // How many features they amount to, less repeats or under a penalty.
  double penalty = 0;    // Its weight.

  // Of the correlations' sum of squares, the share that sampling noise explains.
  double noise_share = 1;

  // If some features only repeat others: those, the share of the live features that this leaves,
  // and what each variance was raised by so that the covariance has an inverse.
  Indices dependents;
  double distinct_share = 1;
  double ridge = 0;

  // The expected squared distance of a new row from its class mean, per dimension. It is 1 for the
  // true covariance, and more for an estimate, which flatters the rows that it came from.
  double inflation = 1;

  // What log-odds are multiplied by, so that they hold for new rows.
  double confidence = 1;

  Matrix shifts;  // The moments' MeanShifts().

  // How many of so many live features count in a squared distance.
  [[nodiscard]] double Distinct(std::size_t features) const {
    return distinct_share * static_cast<double>(features);
  }

  // Class k's mean in standard units; 0 where it has had no value.
  void Offset(const Moments& moments, std::size_t k, std::span<double> offset) const;

  [[nodiscard]] std::size_t bytes() const {
    return HeapBytes(centre, scale, covariance, precision, live, dependents, shifts);
  }
};

// What becomes of features that only repeat others: see redundancy.h.
enum class Repeats : std::uint8_t { kDiscounted, kCounted };

// These take moments with a pooled scatter. The first has the sample correlations, and no
// precision.
Metric SampleMetric(const Moments& moments, Estimator estimator);
Metric EstimateMetric(const Moments& moments, Estimator estimator,
                      Repeats repeats = Repeats::kDiscounted);

// covariance += (1 - shrinkage) sample + shrinkage I.
void AddShrunk(const Matrix& sample, double shrinkage, Matrix& covariance);

// Sets the precision. Where rounding leaves the covariance short of positive definite, its diagonal
// is raised a little first.
void InvertSurely(Metric& metric);

// How the rows learned look under a metric that was estimated from them.
struct Overfit {
  double distance = 0;  // Their mean squared distance from their class means.
  double optimism = 1;  // A new row's is this many times that, by generalised cross-validation.
};

Overfit MeasureOverfit(const Metric& metric, const Matrix& sample, double shrinkage);

// Sets the inflation and the confidence, for the metric's dimension.
void Calibrate(const Overfit& overfit, Metric& metric);

}  // namespace efda
