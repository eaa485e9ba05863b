// T(x) = x^shape, which is exponential, so eta = -1 / mean(x^shape). The link is that log mean.
#include <cmath>

#include <fmt/core.h>

#include "base/error.h"
#include "family/catalogue.h"
#include "family/scale.h"

namespace efda {
namespace {

// Also keeps x^shape within the limit on magnitudes.
Support SupportFor(double shape) {
  Support support = PositiveValues();
  if (shape > 1) {
    support.highest = std::pow(10, std::floor(std::log10(limits::kMagnitude) / shape));
    support.description += fmt::format(" and up to {:g}", support.highest);
  }
  return support;
}

class Weibull final : public Family {
 public:
  explicit Weibull(double shape)
      : Family({.support = SupportFor(shape),
                .statistics = {Statistic::Power(shape)},
                .parameters = {"shape", "scale"}}),
        shape_(shape) {}

  [[nodiscard]] Links Estimate(const Sample& sample, Estimator estimator) const override {
    return {LogMean(sample, /*shape=*/1, estimator)};
  }

  [[nodiscard]] Member At(std::span<const double> links) const override {
    return {.parameters = {shape_, std::exp(links[0] / shape_)},
            .natural = {-std::exp(-links[0])},
            .log_partition = links[0]};
  }

 private:
  double shape_;
};

}  // namespace

std::unique_ptr<Family> MakeWeibull(Options& options) {
  const std::optional<double> shape = options.Number("shape", 0.01, 50);
  options.Finish();
  if (!shape) throw Error(Cause::kInvalid, "weibull needs its shape, as in weibull(shape=3)");
  return std::make_unique<Weibull>(*shape);
}

}  // namespace efda
