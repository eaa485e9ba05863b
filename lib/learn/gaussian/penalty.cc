#include "learn/gaussian/penalty.h"

#include <cmath>

#include "base/error.h"
#include "base/limits.h"

namespace efda {
namespace {

// The weights that are tried grow by factors of 4, from a quarter of one row's worth.
constexpr int kCandidates = 13;

using Stencil = std::vector<std::pair<std::size_t, double>>;

// A pixel's differences from the neighbours that it has.
Stencil Laplacian(std::size_t pixel, std::size_t width, std::size_t pixels) {
  Stencil stencil{{pixel, 0}};
  const auto add = [&](bool exists, std::size_t neighbour) {
    if (!exists || neighbour >= pixels) return;
    stencil.emplace_back(neighbour, -1);
    ++stencil[0].second;
  };
  add(pixel % width > 0, pixel - 1);
  add(pixel % width < width - 1, pixel + 1);
  add(pixel >= width, pixel - width);
  add(true, pixel + width);
  return stencil;
}

struct Separation {
  double distance = 0;
  double significance = 0;  // In standard errors.
};

// How far apart new rows of different classes would lie along the discriminants, in standard
// deviations: the spread of the class means, less its noise, over the discriminants' own spread.
Separation Separate(const Metric& metric, const Matrix& sample, const Overfit& overfit,
                    const Moments& moments) {
  Matrix offsets(moments.classes(), moments.columns());
  for (std::size_t k = 0; k < offsets.rows(); ++k) metric.Offset(moments, k, offsets[k]);
  const Matrix directions = Product(offsets, metric.precision);
  const Matrix spreads = Product(directions, sample);

  double signal = -static_cast<double>(offsets.rows() - 1) * overfit.optimism * overfit.distance;
  double variance = 1e-300;
  for (std::size_t k = 0; k < offsets.rows(); ++k) {
    signal += moments.weights()[k] * kernels::Dot(offsets[k], directions[k]);
    variance += moments.weights()[k] * kernels::Dot(spreads[k], directions[k]);
  }
  const double freedom = static_cast<double>(offsets.rows() - 1) * overfit.distance;
  return {signal / (overfit.optimism * std::sqrt(variance)),
          signal / (overfit.optimism * std::sqrt(2 * freedom + 1e-300))};
}

}  // namespace

Penalty::Penalty(Options& options)
    : shape_(options.Choice("penalty", {"signal", "ridge", "image"})),
      width_(options.Count("width", 1, limits::kFeatures)),
      lambda_(options.Number("lambda", 0, 1e12)) {
  if (width_ && shape_ != "image") throw Error(Cause::kInvalid, "width needs penalty=image");
}

int Penalty::candidates() const { return lambda_ ? 1 : kCandidates; }

// The sum of the stencils' outer products.
Matrix Penalty::Omega(std::size_t features) const {
  const std::size_t width = width_.value_or(std::lround(std::sqrt(static_cast<double>(features))));
  Matrix omega(features, features);
  for (std::size_t j = 0; j < features; ++j) {
    Stencil stencil;
    if (shape_ == "ridge") stencil = {{j, 1}};
    if (shape_ == "signal" && j >= 2) stencil = {{j - 2, 1}, {j - 1, -2}, {j, 1}};
    if (shape_ == "image") stencil = Laplacian(j, width, features);

    for (const auto& [a, left] : stencil) {
      for (const auto& [b, right] : stencil) omega[a][b] += left * right;
    }
  }
  return omega;
}

// A feature that is left out may have any coefficient, so it gets the smoothest: it is eliminated.
Matrix Penalty::InStandardUnits(const Metric& sample) const {
  const std::size_t size = sample.scale.size();
  Matrix omega = Omega(size);
  for (std::size_t j = 0; j < size; ++j) {
    if (sample.scale[j] > 0 || omega[j][j] < 1e-9) continue;
    const Matrix pivot = RowOf(omega[j]);
    for (std::size_t i = 0; i < size; ++i) {
      if (pivot[0][i] != 0) kernels::AddScaled(-pivot[0][i] / pivot[0][j], pivot[0], omega[i]);
    }
  }

  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j < size; ++j) omega[i][j] *= sample.scale[i] * sample.scale[j];
  }
  return omega;
}

Metric Penalty::Estimate(const Moments& moments, Estimator estimator) const {
  const Metric sample = SampleMetric(moments, estimator);
  const Matrix omega = InStandardUnits(sample);
  double trace = 0;
  for (const std::size_t j : sample.live) trace += omega[j][j];
  if (trace <= 0 || lambda_ == 0) return EstimateMetric(moments, estimator);

  const bool shrunk = estimator == Estimator::kShrunk;
  const double shrinkage = shrunk ? 1 / (sample.freedom + 1) : 0;
  const double of_one_row = sample.dimension / trace / (sample.freedom + 1);

  Metric best;
  double best_separation = 0;
  for (int candidate = 0; candidate < candidates(); ++candidate) {
    Metric metric = sample;
    metric.penalty = lambda_.value_or(of_one_row * std::pow(4, candidate - 1));
    metric.covariance = Matrix(omega.rows(), omega.rows());
    kernels::AddScaled(metric.penalty, omega.values(), metric.covariance.values());
    AddShrunk(sample.covariance, shrinkage, metric.covariance);
    InvertSurely(metric);

    const Overfit overfit = MeasureOverfit(metric, sample.covariance, shrinkage);

    // Where the features use up most of the rows, the estimate of separation cannot be trusted.
    if (overfit.distance > sample.freedom / 2 && candidate + 1 < candidates()) continue;
    const Separation separation = Separate(metric, sample.covariance, overfit, moments);
    if (!best.live.empty() &&
        (separation.distance <= best_separation || std::isnan(separation.distance)))
      continue;

    metric.dimension = std::max(overfit.distance, 1.0);
    if (shrunk) {
      // A penalty takes more of the optimism away than shrinkage does. But the best of many weights
      // finds some separation even in noise.
      Calibrate(overfit, metric);
      const double evidence = std::pow(std::clamp(separation.significance, 0.0, 1e6), 2);
      metric.confidence *= std::sqrt(overfit.optimism) * (evidence + 1) / (evidence + 5);
    }
    best = std::move(metric);
    best_separation = separation.distance;
  }
  return best;
}

}  // namespace efda
