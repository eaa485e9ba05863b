#include "learn/gaussian/discriminants.h"

#include <cmath>
#include <numeric>
#include <utility>

namespace efda {
namespace {

std::vector<double> Average(const Matrix& rows, std::span<const double> weights) {
  const double total = std::reduce(weights.begin(), weights.end());
  std::vector<double> average(rows.columns());
  for (std::size_t k = 0; k < rows.rows(); ++k) {
    kernels::AddScaled(weights[k] / total, rows[k], average);
  }
  return average;
}

void Contract(std::span<double> values, std::span<const double> origin, double factor) {
  for (std::size_t j = 0; j < values.size(); ++j) values[j] = (values[j] - origin[j]) * factor;
}

void MoveCentre(std::span<const double> offset, Discriminants& discriminants) {
  const Metric& metric = *discriminants.metric;
  for (const std::size_t j : metric.live) discriminants.centre[j] += offset[j] / metric.scale[j];
}

}  // namespace

std::vector<double> Discriminants::Biases() const {
  std::vector<double> biases(offsets.rows());
  for (std::size_t k = 0; k < biases.size(); ++k) {
    biases[k] = -kernels::Dot(offsets[k], weights[k]) / 2;
  }
  return biases;
}

void Discriminants::Locate(std::size_t k, std::span<double> numbers) const {
  if (k >= offsets.rows()) return;
  for (const std::size_t j : metric->live)
    numbers[j] = centre[j] + offsets[k][j] / metric->scale[j];
}

Projection Discriminants::Project() const {
  const std::vector<double> mean = Average(offsets, class_weights);
  Matrix spread = offsets;
  for (std::size_t k = 0; k < spread.rows(); ++k) {
    Contract(spread[k], mean, std::sqrt(class_weights[k]));
  }

  const std::size_t count =
      std::min({spread.rows() - 1, metric->live.size(), dimensions.value_or(SIZE_MAX)});
  Projection projection{.directions = Matrix(count, spread.columns())};
  projection.shares.resize(count);
  if (count == 0) return projection;
  kernels::LeadingDirections(spread, metric->precision, projection.directions.view(),
                             projection.shares);

  const double total = kernels::AbsoluteSum(projection.shares);
  for (std::size_t i = 0; i < count; ++i) {
    // The sign is arbitrary, so it is the one that makes the largest coefficient positive.
    const std::span<double> direction = projection.directions[i];
    const double largest = std::ranges::max(direction, {}, [](double x) { return std::abs(x); });
    if (largest < 0) kernels::AddScaled(-2, direction, direction);

    projection.origin.push_back(kernels::Dot(direction, mean));
    projection.shares[i] = total > 0 ? kept_share * projection.shares[i] / total : 0;
  }
  return projection;
}

void Discriminants::Reduce(std::size_t count) {
  Projection projection = Project();
  count = std::min(count, projection.shares.size());
  projection.directions.Grow(count, offsets.columns());
  dimensions = count;
  kept_share = kernels::AbsoluteSum(std::span(projection.shares).first(count));

  const std::vector<double> mean = Average(offsets, class_weights);
  MoveCentre(mean, *this);
  for (std::size_t k = 0; k < offsets.rows(); ++k) Contract(offsets[k], mean, 1);

  weights = Product(Product(offsets, projection.directions), Transposed(projection.directions));
  offsets = Product(weights, metric->covariance);
  for (double& weight : weights.values()) weight *= confidence;
}

void Solution::Update(const Moments& moments) {
  offsets_.Grow(moments.classes(), moments.columns());
  directions_.Grow(moments.classes(), moments.columns());
  solved_weights_.resize(moments.classes());

  Indices changed;
  for (std::size_t k = 0; k < moments.classes(); ++k) {
    if (std::exchange(solved_weights_[k], moments.weights()[k]) == moments.weights()[k]) continue;
    changed.push_back(k);
    metric_->Offset(moments, k, offsets_[k]);
  }

  const Matrix solved = Product(PickRows(offsets_.view(), changed), metric_->precision);
  for (std::size_t row = 0; row < changed.size(); ++row) {
    std::ranges::copy(solved[row], directions_[changed[row]].begin());
  }
}

// The weighted sum of the class means' squared distances from their average.
double Solution::Spread(std::span<const double> weights) const {
  const double common = kernels::Dot(Average(offsets_, weights), Average(directions_, weights));
  double spread = 0;
  for (std::size_t k = 0; k < weights.size(); ++k) {
    spread += weights[k] * (kernels::Dot(offsets_[k], directions_[k]) - common);
  }
  return std::max(spread, 0.0);
}

// Draws the class means towards each other, by how much of their spread is noise.
void Solution::Shrink(Discriminants& discriminants) const {
  const std::vector<double>& weights = discriminants.class_weights;
  const auto classes = static_cast<double>(weights.size());
  const Contrast contrast{Spread(weights) / metric_->inflation, metric_->dimension * (classes - 1)};
  const double noise_rows = NoisePrecision(weights, NoiseShares({&contrast, 1})[0]);

  std::vector<double> kept;
  double mean_error = 0;  // The variance of a drawn mean, in units of a row's.
  for (const double weight : weights) {
    kept.push_back(weight / (weight + noise_rows));
    mean_error += 1 / (weight + noise_rows) / classes;
  }
  discriminants.noise_rows = noise_rows;
  discriminants.confidence = metric_->confidence / (1 + mean_error);

  const std::vector<double> offset = Average(offsets_, kept);
  const std::vector<double> direction = Average(directions_, kept);
  MoveCentre(offset, discriminants);
  for (std::size_t k = 0; k < kept.size(); ++k) {
    Contract(discriminants.offsets[k], offset, kept[k]);
    Contract(discriminants.weights[k], direction, kept[k] * discriminants.confidence);
  }
}

Discriminants Solution::Solve(const Moments& moments, Estimator estimator) {
  Update(moments);
  Discriminants discriminants{.metric = metric_,
                              .centre = metric_->centre,
                              .offsets = offsets_,
                              .weights = directions_,
                              .class_weights = solved_weights_};
  if (estimator == Estimator::kShrunk) Shrink(discriminants);
  return discriminants;
}

}  // namespace efda
