// T(x) = x, eta = -1 / mean. The link is the log mean.
#include <cmath>

#include "family/catalogue.h"
#include "family/scale.h"

namespace efda {
namespace {

class Exponential final : public Family {
 public:
  Exponential()
      : Family({.support = {.lowest = 0, .description = "a value of 0 or more"},
                .statistics = {Statistic::Identity()},
                .parameters = {"scale"}}) {}

  [[nodiscard]] Links Estimate(const Sample& sample, Estimator estimator) const override {
    return {LogMean(sample, /*shape=*/1, estimator)};
  }

  [[nodiscard]] Member At(std::span<const double> links) const override {
    const double mean = std::exp(links[0]);
    return {.parameters = {mean}, .natural = {-1 / mean}, .log_partition = links[0]};
  }
};

}  // namespace

std::unique_ptr<Family> MakeExponential(Options& /*options*/) {
  return std::make_unique<Exponential>();
}

}  // namespace efda
