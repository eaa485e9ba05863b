// T(x) = x, eta = log(rate), which is also the link.
#include <cmath>

#include "family/catalogue.h"

namespace efda {
namespace {

class Poisson final : public Family {
 public:
  Poisson()
      : Family({.support = {.lowest = 0, .whole = true, .description = "a count of 0 or more"},
                .statistics = {Statistic::Identity()},
                .parameters = {"rate"}}) {}

  [[nodiscard]] Links Estimate(const Sample& sample, Estimator estimator) const override {
    if (estimator == Estimator::kMaximumLikelihood) return {{FiniteLog(sample.means[0])}};

    // A conjugate prior at the common rate, worth one row or half a count, whichever is less.
    const double common = sample.all[0].mean;
    const double prior_rows = std::min(1.0, 0.5 / common);
    const double rows = sample.weight + prior_rows;
    const double rate = (sample.weight * sample.means[0] + prior_rows * common) / rows;

    // Many zeros where counts are expected are strong evidence, though their own rate has none.
    return {{FiniteLog(rate), 1 / (rows * std::max(rate, common))}};
  }

  [[nodiscard]] Member At(std::span<const double> links) const override {
    const double rate = std::exp(links[0]);
    return {.parameters = {rate}, .natural = {links[0]}, .log_partition = rate};
  }
};

}  // namespace

std::unique_ptr<Family> MakePoisson(Options& /*options*/) { return std::make_unique<Poisson>(); }

}  // namespace efda
