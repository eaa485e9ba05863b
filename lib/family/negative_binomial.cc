// The failures before `dispersion` successes; for the geometric, before one. T(x) = x and
// eta = log(1 - p). The link is the log mean. A dispersion that is not given is the one that fits
// best within the classes.
#include <fmt/core.h>

#include "family/catalogue.h"
#include "family/rate.h"
#include "numeric/special.h"

namespace efda {
namespace {

constexpr double kSmallestDispersion = 1e-3;
constexpr double kLargestDispersion = 1e6;

class NegativeBinomial final : public Family {
 public:
  explicit NegativeBinomial(double dispersion)
      : Family({.support = Counts(),
                .statistics = {Statistic::Identity()},
                .parameters = {"dispersion", "p", "mean"}}),
        dispersion_(dispersion) {}

  [[nodiscard]] Links Estimate(const Sample& sample, Estimator estimator) const override {
    return {LogRate(sample, dispersion_, estimator)};
  }

  [[nodiscard]] Member At(std::span<const double> links) const override {
    const double mean = std::exp(links[0]);
    return {.parameters = {dispersion_, dispersion_ / (dispersion_ + mean), mean},
            .natural = {-std::log1p(dispersion_ / mean)}};
  }

  [[nodiscard]] double LogBase(double x) const override {
    return LogGamma(x + dispersion_) - LogGamma(dispersion_) - LogGamma(x + 1);
  }

 private:
  [[nodiscard]] Jet LogPartition(const Jet& eta, const Jet& /*none*/) const override {
    const double failure = std::exp(eta.value);
    return -dispersion_ * Log(eta.Through(-std::expm1(eta.value), -failure, -failure));
  }

  double dispersion_;
};

// With each class's mean at its best, and without the terms that do not depend on the dispersion.
double ProfileLikelihood(double dispersion, const std::vector<Sketch::Points>& classes) {
  double likelihood = 0;
  for (const auto& [counts, weights] : classes) {
    const double weight = kernels::AbsoluteSum(weights);
    const double total = kernels::Dot(weights, counts);
    if (total == 0) continue;

    const double mean = total / weight;
    likelihood -= weight * (LogGamma(dispersion) + dispersion * std::log1p(mean / dispersion)) +
                  total * std::log1p(dispersion / mean);
    for (std::size_t i = 0; i < counts.size(); ++i) {
      likelihood += weights[i] * LogGamma(counts[i] + dispersion);
    }
  }
  return likelihood;
}

std::string ChooseDispersion(const Sketch& sketch, Estimator estimator) {
  const std::vector<Sketch::Points> classes = sketch.ByClass();
  const double prior = estimator == Estimator::kShrunk ? 1.0 / 16 : 0;
  const double dispersion = Maximise(
      [&](double r) { return ProfileLikelihood(r, classes) - prior * std::pow(std::log(r), 2); },
      kSmallestDispersion, kLargestDispersion);
  return fmt::format("negative_binomial(dispersion={:.7g})", dispersion);
}

}  // namespace

NumberType MakeNegativeBinomial(Options& options) {
  const auto dispersion = options.Number("dispersion", kSmallestDispersion, kLargestDispersion);
  if (!dispersion) return {.choose = ChooseDispersion, .support = Counts()};
  return NumberType::Of<NegativeBinomial>(*dispersion);
}

NumberType MakeGeometric(Options& /*options*/) { return NumberType::Of<NegativeBinomial>(1.0); }

}  // namespace efda
