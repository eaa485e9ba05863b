// T(x) = (x, 1 / x), eta = -shape / 2 * (1 / mean^2, 1). The links are the log mean and the log of
// the dispersion, mean / shape.
#include <numbers>

#include "family/catalogue.h"
#include "family/scale.h"

namespace efda {
namespace {

class InverseGaussian final : public Family {
 public:
  InverseGaussian()
      : Family({.support = {.lowest = 1 / limits::kMagnitude, .description = "a value above 0"},
                .statistics = {Statistic::Identity(),
                               Statistic::Of("1 / x", [](double x) { return 1 / x; })},
                .parameters = {"mean", "shape"}}) {}

  [[nodiscard]] Links Estimate(const Sample& sample, Estimator estimator) const override {
    // Where the difference would be rounding noise, it is the squared coefficient of variation.
    const double mean = sample.means[0];
    const double variation = sample.scatters[0] / sample.weight / mean / mean;
    double dispersion = variation < 1e-8 ? variation : mean * sample.means[1] - 1;

    if (estimator == Estimator::kShrunk) {
      const ColumnSummary& all = sample.all[0];
      const double within_classes = WithinVariance(all) / all.mean / all.mean;
      dispersion = Steadied(sample.weight * dispersion, sample.freedom(), within_classes);
    }
    dispersion = std::clamp(dispersion, 1e-10, 1e20);
    return {LogMean(sample, 1 / dispersion, estimator),
            {std::log(dispersion), LogSpreadVariance(sample)}};
  }

  [[nodiscard]] Member At(std::span<const double> links) const override {
    const double mean = std::exp(links[0]);
    const double shape = std::exp(links[0] - links[1]);
    return {.parameters = {mean, shape}, .natural = {-shape / mean / mean / 2, -shape / 2}};
  }

  [[nodiscard]] double LogBase(double x) const override {
    return -(std::log(2 * std::numbers::pi) + 3 * std::log(x)) / 2;
  }

 private:
  [[nodiscard]] Jet LogPartition(const Jet& of_x, const Jet& of_inverse) const override {
    return -2 * Sqrt(of_x * of_inverse) - Log(-2 * of_inverse) / 2;
  }
};

}  // namespace

NumberType MakeInverseGaussian(Options& /*options*/) { return NumberType::Of<InverseGaussian>(); }

}  // namespace efda
