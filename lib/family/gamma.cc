// With a given shape, T(x) = x. Without, T(x) = (x, log x) and eta = (-1 / scale, shape - 1), and
// the links are the log mean and the log shape.
#include "family/catalogue.h"
#include "family/scale.h"
#include "numeric/special.h"

namespace efda {
namespace {

// Past this shape the spread is under 1e-5 of the mean, and scores would lose their precision.
constexpr double kLargestGammaShape = 1e10;

// log(mean x) - mean(log x), which falls as the shape rises. Where that difference would be
// rounding noise, it is half the variance of log x.
double Dispersion(double mean, double mean_log, double variance_of_log) {
  return variance_of_log < 1e-8 ? variance_of_log / 2 : std::log(mean) - mean_log;
}

// Solves log(shape) - digamma(shape) = dispersion by Newton's method on 1 / shape (Minka).
double ShapeFor(double dispersion) {
  const double s = std::fmin(std::fmax(dispersion, 0.5 / kLargestGammaShape), 1e8);  // Never NaN.
  double shape = (3 - s + std::sqrt((s - 3) * (s - 3) + 24 * s)) / (12 * s);
  if (shape > 1e5) return 0.5 / s + 1.0 / 6;

  for (int step = 0; step < 4; ++step) {
    const Jet log_gamma = LogGamma(Jet::Variable(0, shape));
    const double residual = std::log(shape) - log_gamma.gradient[0] - s;
    shape = 1 / (1 / shape + residual / (shape - shape * shape * log_gamma.hessian[0][0]));
  }
  return shape;
}

class GammaOfShape final : public ScaleFamily {
 public:
  explicit GammaOfShape(double shape)
      : ScaleFamily({.support = PositiveValues(),
                     .statistics = {Statistic::Identity()},
                     .parameters = {"shape", "scale"}},
                    shape),
        shape_(shape) {}

  [[nodiscard]] double LogBase(double x) const override {
    return (shape_ - 1) * std::log(x) - LogGamma(shape_);
  }

 private:
  [[nodiscard]] std::vector<double> Parameters(double mean) const override {
    return {shape_, mean / shape_};
  }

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
    return {LogMean(sample, shape, estimator), {std::log(shape), LogSpreadVariance(sample)}};
  }

  [[nodiscard]] Member At(std::span<const double> links) const override {
    const double shape = std::exp(links[1]);
    const double scale = std::exp(links[0] - links[1]);
    return {.parameters = {shape, scale}, .natural = {-1 / scale, shape - 1}};
  }

  [[nodiscard]] double LogBase(double /*x*/) const override { return 0; }

 private:
  [[nodiscard]] Jet LogPartition(const Jet& of_x, const Jet& of_log) const override {
    return LogGamma(of_log + 1) - (of_log + 1) * Log(-of_x);
  }
};

}  // namespace

NumberType MakeGamma(Options& options) {
  const std::optional<double> shape = options.Number("shape", 1e-3, 1e6);
  return shape ? NumberType::Of<GammaOfShape>(*shape) : NumberType::Of<Gamma>();
}

}  // namespace efda
