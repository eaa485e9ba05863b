#include "learn/metric.h"

#include <cmath>

#include "numeric/kernels.h"

namespace efda {
namespace {

// Below this a variance is taken as 0: its inverse would overflow in a product.
constexpr double kSmallestVariance = 1e-280;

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
  const double largest = metric.features > 0 ? std::ranges::max(deviations) : 1;
  std::ranges::replace(deviations, 0.0, largest);

  metric.precision = metric.correlation;
  metric.singular = kernels::PseudoInvert(metric.precision.view(), deviations) < deviations.size();
}

// The share of the correlations' sum of squares that sampling noise explains, which is the
// shrinkage of least squared error (Ledoit and Wolf; Schäfer and Strimmer).
double Shrinkage(const Metric& metric, double freedom) {
  const std::span<const double> values = metric.correlation.values();
  const double squares =
      kernels::Dot(values, values) - static_cast<double>(metric.correlation.rows());
  const double noise = metric.features * (metric.features - 1) + squares;
  return noise >= freedom * squares ? 1 : std::max(noise / (freedom * squares), 1e-10);
}

void ShrinkAndInvert(Metric& metric, double freedom) {
  const Matrix sample = metric.correlation;
  const std::size_t size = sample.rows();

  // Rounding can leave the sample just short of positive semi-definite. At 1 it is the identity.
  for (double share = Shrinkage(metric, freedom);; share = std::min(1.0, share * 10)) {
    std::ranges::transform(sample.values(), metric.correlation.values().begin(),
                           [share](double value) { return (1 - share) * value; });
    for (std::size_t j = 0; j < size; ++j) metric.correlation[j][j] = 1;

    metric.shrinkage = share;
    metric.precision = metric.correlation;
    if (kernels::Invert(metric.precision.view())) break;
  }
  if (metric.features == 0) return;

  // The mean squared distance of the rows learned, then of a row left out, by generalised
  // cross-validation. The last factor allows for the error of the variances.
  const double left_out = static_cast<double>(size) - metric.features;
  const double distance = kernels::Dot(metric.precision.values(), sample.values()) - left_out;
  const double unspent = std::max(freedom + 1 - (1 - metric.shrinkage) * distance, 1.0);
  const double optimism = (freedom + 1) / unspent;
  metric.inflation = optimism * distance / metric.features * (freedom + 3) / (freedom + 1);

  // Unshrunk, log-odds are too large by optimism squared. Shrinkage takes a part of that away.
  metric.confidence = 1 / (metric.inflation * std::sqrt(optimism));
}

}  // namespace

Metric EstimateMetric(const Moments& moments, Estimator estimator) {
  Metric metric;
  double freedom = 0;
  for (const ColumnSummary& column : moments.Summaries()) {
    const double variance = Variance(column, estimator);
    const bool varies = variance >= kSmallestVariance;
    metric.centre.push_back(column.mean);
    metric.scale.push_back(varies ? 1 / std::sqrt(variance) : 0);
    if (varies) {
      ++metric.features;
      freedom = std::max(freedom, column.freedom);
    }
  }

  metric.correlation = Correlation(moments.scatter(), metric.scale);
  if (estimator == Estimator::kShrunk) {
    ShrinkAndInvert(metric, freedom);
  } else {
    InvertAsItIs(metric);
  }
  return metric;
}

}  // namespace efda
