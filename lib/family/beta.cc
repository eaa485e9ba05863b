// T(x) = (log x, log(1 - x)), eta = (a - 1, b - 1). The links are log(a / b) and log(a + b).
#include "family/catalogue.h"
#include "numeric/special.h"

namespace efda {
namespace {

constexpr double kLargestTotal = 1e10;

class Beta final : public Family {
 public:
  Beta()
      : Family(
            {.support = {.lowest = PositiveValues().lowest,
                         .highest = std::nextafter(1.0, 0.0),
                         .description = "a value above 0 and below 1"},
             .statistics = {Statistic::Log(),
                            Statistic::Of("log(1 - x)", [](double x) { return std::log1p(-x); })},
             .parameters = {"a", "b"}}) {}

  [[nodiscard]] Links Estimate(const Sample& sample, Estimator estimator) const override {
    // For large a + b, the variances of the two statistics add up to (a/b + b/a) / (a + b).
    double log_ratio = std::clamp(sample.means[0] - sample.means[1], -30.0, 30.0);
    const double per_inverse_total = 2 * std::cosh(log_ratio);
    const double scatter = sample.scatters[0] + sample.scatters[1];
    double inverse_total = scatter / sample.weight / per_inverse_total;

    const double geometric[] = {std::exp(sample.means[0]), std::exp(sample.means[1])};
    if (const double gap = 1 - geometric[0] - geometric[1]; gap > 1e-7) {
      const Natural start{geometric[0] / (2 * gap) - 0.5, geometric[1] / (2 * gap) - 0.5};
      const Natural eta = Solve(sample.means, start);
      log_ratio = std::log((eta[0] + 1) / (eta[1] + 1));
      inverse_total = 1 / (eta[0] + eta[1] + 2);
    }

    if (estimator == Estimator::kShrunk) {
      const double within_classes = WithinVariance(sample.all[0]) + WithinVariance(sample.all[1]);
      inverse_total = Steadied(sample.weight * inverse_total, sample.freedom(),
                               std::min(within_classes / per_inverse_total, 1e3));
    }
    inverse_total = std::max(inverse_total, 1 / kLargestTotal);
    return {{log_ratio, (2 + 2 * std::cosh(log_ratio)) * inverse_total / sample.weight},
            {-std::log(inverse_total), LogSpreadVariance(sample)}};
  }

  [[nodiscard]] Member At(std::span<const double> links) const override {
    const double total = std::exp(links[1]);
    const double a = std::max(total / (1 + std::exp(-links[0])), 1e-12);
    const double b = std::max(total / (1 + std::exp(links[0])), 1e-12);
    return {.parameters = {a, b}, .natural = {a - 1, b - 1}};
  }

  [[nodiscard]] double LogBase(double /*x*/) const override { return 0; }

 private:
  [[nodiscard]] Jet LogPartition(const Jet& first, const Jet& second) const override {
    return LogGamma(first + 1) + LogGamma(second + 1) - LogGamma(first + second + 2);
  }
};

}  // namespace

NumberType MakeBeta(Options& /*options*/) { return NumberType::Of<Beta>(); }

}  // namespace efda
