#include "learn/gaussian/discriminants.h"

#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "learn/gaussian/tempering.h"
#include "numeric/parallel.h"

namespace efda {
namespace {

// Calls `work(k)` for each row of a matrix, on any thread.
template <typename Work>
void ForEachRow(const Matrix& matrix, Work work) {
  kernels::ForEachStretch(matrix.rows(), 64, static_cast<double>(matrix.values().size()) / 2,
                          [&](std::size_t first, std::size_t count) {
                            for (std::size_t k = first; k < first + count; ++k) work(k);
                          });
}

std::vector<double> Average(const Matrix& rows, std::span<const double> weights) {
  const double total = std::reduce(weights.begin(), weights.end());
  std::vector<double> average(rows.columns());
  for (std::size_t k = 0; k < rows.rows(); ++k) {
    kernels::AddScaled(weights[k] / total, rows[k], average);
  }
  return average;
}

// Of two matrices of one shape, side by side.
std::array<std::vector<double>, 2> Averages(const Matrix& first, const Matrix& second,
                                            std::span<const double> weights) {
  std::array<std::vector<double>, 2> averages;
  kernels::ForEachStretch(2, 1, static_cast<double>(first.values().size()) / 2,
                          [&](std::size_t which, std::size_t /*count*/) {
                            averages[which] = Average(which == 0 ? first : second, weights);
                          });
  return averages;
}

void Contract(std::span<const double> values, std::span<const double> origin, double factor,
              std::span<double> result) {
  for (std::size_t j = 0; j < values.size(); ++j) result[j] = (values[j] - origin[j]) * factor;
}

void MoveCentre(std::span<const double> offset, Discriminants& discriminants) {
  const Metric& metric = *discriminants.metric;
  for (const std::size_t j : metric.live) discriminants.centre[j] += offset[j] / metric.scale[j];
}

}  // namespace

std::vector<double> Discriminants::Biases() const {
  std::vector<double> biases(offsets.rows());
  ForEachRow(offsets,
             [&](std::size_t k) { biases[k] = -kernels::Dot(offsets[k], weights[k]) / 2; });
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
    Contract(offsets[k], mean, std::sqrt(class_weights[k]), spread[k]);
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
  for (std::size_t k = 0; k < offsets.rows(); ++k) Contract(offsets[k], mean, 1, offsets[k]);

  weights = Product(Product(offsets, projection.directions), Transposed(projection.directions));
  offsets = Product(weights, metric->covariance);
  for (double& weight : weights.values()) weight *= confidence;
}

void Discriminants::Temper(double factor) {
  if (factor == 1) return;
  confidence *= factor;
  for (double& weight : weights.values()) weight *= factor;
}

void Solution::Temper(Discriminants& discriminants) {
  if (!tempering_) tempering_ = Tempering(discriminants);
  discriminants.Temper(*tempering_);
}

void Solution::Update(const Moments& moments) {
  offsets_.Grow(moments.classes(), moments.columns());
  directions_.Grow(moments.classes(), moments.columns());
  squares_.resize(moments.classes());
  solved_weights_.resize(moments.classes());

  Indices changed;
  for (std::size_t k = 0; k < moments.classes(); ++k) {
    if (std::exchange(solved_weights_[k], moments.weights()[k]) == moments.weights()[k]) continue;
    changed.push_back(k);
  }

  Matrix offsets(changed.size(), moments.columns());
  ForEachRow(offsets,
             [&](std::size_t row) { metric_->Offset(moments, changed[row], offsets[row]); });
  const Matrix solved = Product(offsets, metric_->precision);
  ForEachRow(offsets, [&](std::size_t row) {
    std::ranges::copy(offsets[row], offsets_[changed[row]].begin());
    std::ranges::copy(solved[row], directions_[changed[row]].begin());
    squares_[changed[row]] = kernels::Dot(offsets[row], solved[row]);
  });
}

// The weighted sum of the class means' squared distances from their average.
double Solution::Spread(std::span<const double> weights) const {
  const auto [offset, direction] = Averages(offsets_, directions_, weights);
  const double common = kernels::Dot(offset, direction);
  double spread = 0;
  for (std::size_t k = 0; k < weights.size(); ++k) spread += weights[k] * (squares_[k] - common);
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

  const auto averages = Averages(offsets_, directions_, kept);
  MoveCentre(averages[0], discriminants);
  discriminants.offsets = Matrix(kept.size(), offsets_.columns());
  discriminants.weights = Matrix(kept.size(), offsets_.columns());
  ForEachRow(offsets_, [&](std::size_t k) {
    Contract(offsets_[k], averages[0], kept[k], discriminants.offsets[k]);
    Contract(directions_[k], averages[1], kept[k] * discriminants.confidence,
             discriminants.weights[k]);
  });
}

Discriminants Solution::Solve(const Moments& moments, Estimator estimator) {
  Update(moments);
  Discriminants discriminants{
      .metric = metric_, .centre = metric_->centre, .class_weights = solved_weights_};
  if (estimator == Estimator::kShrunk) {
    Shrink(discriminants);
  } else {
    discriminants.offsets = offsets_;
    discriminants.weights = directions_;
  }
  return discriminants;
}

}  // namespace efda
