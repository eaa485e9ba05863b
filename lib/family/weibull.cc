// T(x) = (x / unit)^shape, which is exponential. The unit is 1 unless that would overflow. A shape
// that is not given is the one that fits best within the classes.
#include <fmt/core.h>

#include "family/catalogue.h"
#include "family/scale.h"
#include "numeric/special.h"

namespace efda {
namespace {

constexpr double kSmallestShape = 0.01;
constexpr double kLargestShape = 50;

// Also keeps T(x) within the limit on magnitudes.
Support SupportFor(double shape, double unit) {
  Support support = PositiveValues();
  const double highest = unit * std::pow(10, std::floor(std::log10(limits::kMagnitude) / shape));
  if (highest < support.highest) {
    support.highest = highest;
    support.description += fmt::format(" and up to {:g}", highest);
  }
  return support;
}

Statistic Power(double shape, double unit) {
  const auto apply = [shape, log_unit = std::log(unit)](std::span<double> values) {
    kernels::Log(values);
    for (double& value : values) value = shape * (value - log_unit);
    kernels::Exp(values);
  };
  return {fmt::format("{}^{:g}", unit == 1 ? "x" : "(x / unit)", shape), apply};
}

class Weibull final : public ScaleFamily {
 public:
  Weibull(double shape, double unit)
      : ScaleFamily({.support = SupportFor(shape, unit),
                     .statistics = {Power(shape, unit)},
                     .parameters = {"shape", "scale"}}),
        shape_(shape),
        unit_(unit) {}

  [[nodiscard]] double LogBase(double x) const override {
    return std::log(shape_ / x) + shape_ * std::log(x / unit_);
  }

 private:
  [[nodiscard]] std::vector<double> Parameters(double mean) const override {
    return {shape_, unit_ * std::pow(mean, 1 / shape_)};
  }

  double shape_;
  double unit_;
};

// With each class's scale at its best. The points are logs, less the class's largest.
double ProfileLikelihood(double shape, const std::vector<Sketch::Points>& classes,
                         Estimator estimator) {
  // By default each scale is integrated out, which costs a row, and the shape has a prior around 1.
  const bool shrunk = estimator == Estimator::kShrunk;
  double likelihood = shrunk ? -std::pow(std::log(shape), 2) / 4 : 0;

  std::vector<double> powers;
  for (const auto& [logs, weights] : classes) {
    powers.assign(logs.size(), 0);
    kernels::AddScaled(shape, logs, powers);
    likelihood += kernels::Dot(weights, powers);

    kernels::Exp(powers);
    const double weight = kernels::AbsoluteSum(weights);
    likelihood += std::max(weight - (shrunk ? 1 : 0), 0.0) * std::log(shape) -
                  weight * std::log(kernels::Dot(weights, powers));
  }
  return likelihood;
}

std::string ChooseShape(const Sketch& sketch, Estimator estimator) {
  std::vector<Sketch::Points> classes = sketch.ByClass();
  std::erase_if(classes, [](const Sketch::Points& points) { return points.values.empty(); });
  if (classes.empty()) return "weibull(shape=1)";

  for (Sketch::Points& points : classes) {
    kernels::Log(points.values);
    const double largest = std::ranges::max(points.values);
    for (double& value : points.values) value -= largest;
  }
  const double shape = Maximise([&](double k) { return ProfileLikelihood(k, classes, estimator); },
                                kSmallestShape, kLargestShape);

  const double digits = std::clamp(std::ceil(std::log10(sketch.highest())), -130.0, 130.0);
  if (shape * (std::abs(digits) + 1) < 100) return fmt::format("weibull(shape={:.7g})", shape);
  return fmt::format("weibull(shape={:.7g},unit=1e{:.0f})", shape, digits);
}

}  // namespace

NumberType MakeWeibull(Options& options) {
  const std::optional<double> shape = options.Number("shape", kSmallestShape, kLargestShape);
  if (!shape) return {.choose = ChooseShape, .support = PositiveValues()};
  return NumberType::Of<Weibull>(*shape, options.Number("unit", 1e-130, 1e130).value_or(1));
}

}  // namespace efda
