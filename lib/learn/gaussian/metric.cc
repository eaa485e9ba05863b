#include "learn/gaussian/metric.h"

#include <cmath>
#include <utility>

#include "learn/gaussian/redundancy.h"
#include "numeric/kernels.h"

namespace efda {
namespace {

// Below this a variance is taken as 0: its inverse would overflow in a product.
constexpr double kSmallestVariance = 1e-280;

// The ridge is worth so many rows. The least is far above the rounding errors of an inverse.
constexpr double kRidgeRows = 2;
constexpr double kLeastRidge = 1e-10;

double Variance(const ColumnSummary& column, Estimator estimator) {
  if (column.total == 0) return 0;
  if (estimator == Estimator::kMaximumLikelihood && column.within == 0) return 0;

  const double variance =
      estimator == Estimator::kShrunk ? WithinVariance(column) : column.within / column.weight;
  return std::max(variance, 1e-24 * column.total / column.weight);
}

Matrix Correlation(const Matrix& scatter, std::span<const double> scale) {
  const std::size_t size = scatter.rows();
  std::vector<double> factors(size);
  for (std::size_t j = 0; j < size; ++j) {
    if (scale[j] > 0 && scatter[j][j] > 0) factors[j] = 1 / std::sqrt(scatter[j][j]);
  }

  Matrix correlation(size, size);
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const double value = std::clamp(scatter[i][j] * factors[i] * factors[j], -1.0, 1.0);
      correlation[i][j] = correlation[j][i] = value;
    }
    correlation[i][i] = 1;
  }
  return correlation;
}

void InvertAsItIs(Metric& metric) {
  std::vector<double> deviations;
  deviations.reserve(metric.scale.size());
  for (const double scale : metric.scale) deviations.push_back(scale > 0 ? 1 / scale : 0);

  // A feature that is left out stands alone, so any deviation above 0 will do for it.
  const double largest = metric.live.empty() ? 1 : std::ranges::max(deviations);
  std::ranges::replace(deviations, 0.0, largest);

  metric.precision = metric.covariance;
  metric.singular = kernels::PseudoInvert(metric.precision.view(), deviations) < deviations.size();
}

// The share of the correlations' sum of squares that sampling noise explains, which is the
// shrinkage of least squared error (Ledoit and Wolf; Schäfer and Strimmer).
double NoiseShare(const Matrix& correlations, std::size_t features, double freedom) {
  const std::span<const double> values = correlations.values();
  const double squares = kernels::Dot(values, values) - static_cast<double>(correlations.rows());
  const auto size = static_cast<double>(features);
  const double noise = size * (size - 1) + squares;
  return noise >= freedom * squares ? 1 : std::max(noise / (freedom * squares), 1e-10);
}

// Both set the covariance and the precision.
void ShrinkAll(const Matrix& sample, Metric& metric) {
  metric.covariance = Matrix(sample.rows(), sample.rows());
  AddShrunk(sample, metric.noise_share, metric.covariance);
  InvertSurely(metric);
}

// The independent features are shrunk as if they were alone, and their dependents follow them. The
// ridge is on all alike, so copies share a coefficient evenly. Directions in which there is little
// but the ridge are no dimensions.
void ShrinkIndependent(const Matrix& sample, const Redundancy& redundancy, Metric& metric) {
  const Indices independent = redundancy.IndependentAmong(metric.live);
  metric.noise_share =
      NoiseShare(PickSquare(sample, independent), independent.size(), metric.freedom);
  metric.dependents = redundancy.dependents;
  metric.ridge = std::max(kRidgeRows / metric.freedom, kLeastRidge);

  metric.covariance = redundancy.ShrinkageTarget();
  for (double& value : metric.covariance.values()) value *= metric.noise_share;
  kernels::AddScaled(1 - metric.noise_share, sample.values(), metric.covariance.values());
  for (std::size_t j = 0; j < sample.rows(); ++j) metric.covariance[j][j] += metric.ridge;
  InvertSurely(metric);

  for (const std::size_t j : metric.live) metric.dimension -= metric.ridge * metric.precision[j][j];
  metric.dimension = std::max(metric.dimension, 0.5);
  metric.distinct_share = metric.dimension / static_cast<double>(metric.live.size());
}

}  // namespace

void Metric::Offset(const Moments& moments, std::size_t k, std::span<double> offset) const {
  const std::span<const double> mean = moments.means()[k];
  for (std::size_t j = 0; j < offset.size(); ++j) offset[j] = (mean[j] - centre[j]) * scale[j];
  if (!moments.has_gaps() && moments.weights()[k] > 0) return;

  for (std::size_t j = 0; j < offset.size(); ++j) {
    if (k < shifts.rows()) offset[j] += shifts[k][j] * scale[j];
    if (moments.observed(k, j) == 0) offset[j] = 0;
  }
}

Metric SampleMetric(const Moments& moments, Estimator estimator) {
  Metric metric;
  for (const ColumnSummary& column : moments.Summaries()) {
    const double variance = Variance(column, estimator);
    const bool varies = variance >= kSmallestVariance;
    if (varies) {
      metric.live.push_back(metric.scale.size());
      metric.freedom = std::max(metric.freedom, column.freedom);
    }
    metric.centre.push_back(column.mean);
    metric.scale.push_back(varies ? 1 / std::sqrt(variance) : 0);
  }

  metric.dimension = static_cast<double>(metric.live.size());
  metric.covariance = Correlation(moments.scatter(), metric.scale);
  metric.noise_share = NoiseShare(metric.covariance, metric.live.size(), metric.freedom);
  metric.shifts = moments.MeanShifts();
  return metric;
}

void AddShrunk(const Matrix& sample, double shrinkage, Matrix& covariance) {
  kernels::AddScaled(1 - shrinkage, sample.values(), covariance.values());
  for (std::size_t j = 0; j < sample.rows(); ++j) covariance[j][j] += shrinkage;
}

void InvertSurely(Metric& metric) {
  for (double raise = 1e-13; raise < 1e6; raise *= 30) {
    metric.precision = metric.covariance;
    if (kernels::Invert(metric.precision.view())) return;
    for (std::size_t j = 0; j < metric.scale.size(); ++j) metric.covariance[j][j] *= 1 + raise;
  }
  metric.precision = Matrix(metric.scale.size(), metric.scale.size());  // It has overflowed.
}

Overfit MeasureOverfit(const Metric& metric, const Matrix& sample, double shrinkage) {
  double distance = 0;
  for (const std::size_t j : metric.live) distance += kernels::Dot(metric.precision[j], sample[j]);
  const double unspent = std::max(metric.freedom + 1 - (1 - shrinkage) * distance, 1.0);
  return {.distance = std::max(distance, 1e-9), .optimism = (metric.freedom + 1) / unspent};
}

void Calibrate(const Overfit& overfit, Metric& metric) {
  // The mean of variance / its estimate. On few rows, steadying keeps it from growing any further.
  const double of_variances = metric.freedom > 3.75 ? metric.freedom / (metric.freedom - 2) : 2.15;
  metric.inflation = overfit.optimism * overfit.distance / metric.dimension * of_variances;

  // Unshrunk, log-odds are too large by optimism squared. Shrinkage takes a part of that away.
  metric.confidence = 1 / (metric.inflation * std::sqrt(overfit.optimism));
}

Metric EstimateMetric(const Moments& moments, Estimator estimator, Repeats repeats) {
  Metric metric = SampleMetric(moments, estimator);
  if (estimator == Estimator::kMaximumLikelihood || metric.live.empty()) {
    InvertAsItIs(metric);
    return metric;
  }

  const Redundancy redundancy =
      repeats == Repeats::kDiscounted ? Redundancy::Of(metric, moments) : Redundancy();
  const Matrix sample = std::exchange(metric.covariance, {});
  if (redundancy.dependents.empty()) {
    ShrinkAll(sample, metric);
  } else {
    ShrinkIndependent(sample, redundancy, metric);
  }
  Calibrate(MeasureOverfit(metric, sample, metric.noise_share), metric);
  return metric;
}

}  // namespace efda
