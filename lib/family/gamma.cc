// With a given shape, T(x) = x and eta = -1 / scale. Without, T(x) = (x, log x) and
// eta = (-1 / scale, shape - 1). The links are the log mean and, if it is not given, the log shape.
#include <cmath>

#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/trigamma.hpp>

#include "family/catalogue.h"
#include "family/scale.h"

namespace efda {
namespace {

// Past this shape the spread is under 1e-5 of the mean, and scores would lose their precision.
constexpr double kLargestShape = 1e10;

// log(mean x) - mean(log x), which falls as the shape rises. Where that difference would be
// rounding noise, it is half the variance of log x.
double Dispersion(double mean, double mean_log, double variance_of_log) {
  return variance_of_log < 1e-8 ? variance_of_log / 2 : std::log(mean) - mean_log;
}

// Solves log(shape) - digamma(shape) = dispersion by Newton's method on 1 / shape (Minka).
double ShapeFor(double dispersion) {
  const double s = std::fmin(std::fmax(dispersion, 0.5 / kLargestShape), 1e8);  // Never NaN.
  double shape = (3 - s + std::sqrt((s - 3) * (s - 3) + 24 * s)) / (12 * s);
  if (shape > 1e5) return 0.5 / s + 1.0 / 6;

  for (int step = 0; step < 4; ++step) {
    const double residual = std::log(shape) - boost::math::digamma(shape) - s;
    const double slope = shape * shape * (1 / shape - boost::math::trigamma(shape));
    shape = 1 / (1 / shape + residual / slope);
  }
  return shape;
}

class GammaOfShape final : public Family {
 public:
  explicit GammaOfShape(double shape)
      : Family({.support = PositiveValues(),
                .statistics = {Statistic::Identity()},
                .parameters = {"shape", "scale"}}),
        shape_(shape) {}

  [[nodiscard]] Links Estimate(const Sample& sample, Estimator estimator) const override {
    return {LogMean(sample, shape_, estimator)};
  }

  [[nodiscard]] Member At(std::span<const double> links) const override {
    const double scale = std::exp(links[0]) / shape_;
    return {.parameters = {shape_, scale},
            .natural = {-1 / scale},
            .log_partition = shape_ * std::log(scale)};
  }

 private:
  double shape_;
};

class Gamma final : public Family {
 public:
  Gamma()
      : Family({.support = PositiveValues(),
                .statistics = {Statistic::Identity(), Statistic::Log()},
                .parameters = {"shape", "scale"}}) {}

  [[nodiscard]] Links Estimate(const Sample& sample, Estimator estimator) const override {
    double dispersion =
        Dispersion(sample.means[0], sample.means[1], sample.scatters[1] / sample.weight);
    if (estimator == Estimator::kShrunk) {
      const double within_classes = WithinVariance(sample.all[1]) / 2;
      dispersion = Steadied(sample.weight * dispersion, sample.freedom(), within_classes);
    }

    const double shape = ShapeFor(dispersion);
    return {LogMean(sample, shape, estimator), {std::log(shape), 2 / (sample.freedom() + 0.5)}};
  }

  [[nodiscard]] Member At(std::span<const double> links) const override {
    const double shape = std::exp(links[1]);
    const double log_scale = links[0] - links[1];
    return {.parameters = {shape, std::exp(log_scale)},
            .natural = {-std::exp(-log_scale), shape - 1},
            .log_partition = std::lgamma(shape) + shape * log_scale};
  }
};

}  // namespace

std::unique_ptr<Family> MakeGamma(Options& options) {
  const std::optional<double> shape = options.Number("shape", 1e-3, 1e6);
  if (shape) return std::make_unique<GammaOfShape>(*shape);
  return std::make_unique<Gamma>();
}

}  // namespace efda
