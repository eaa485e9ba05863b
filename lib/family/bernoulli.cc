// T(x) = x, eta = log(p / (1 - p)), which is also the link.
#include <cmath>

#include "family/catalogue.h"

namespace efda {
namespace {

class Bernoulli final : public Family {
 public:
  Bernoulli()
      : Family({.support = {.lowest = 0, .highest = 1, .whole = true, .description = "0 or 1"},
                .statistics = {Statistic::Identity()},
                .parameters = {"p"}}) {}

  [[nodiscard]] Links Estimate(const Sample& sample, Estimator estimator) const override {
    if (estimator == Estimator::kMaximumLikelihood) return {{Logit(sample.means[0])}};

    // A conjugate prior at the common probability, worth one row.
    const double common = sample.all[0].mean;
    const double rows = sample.weight + 1;
    const double p = (sample.weight * sample.means[0] + common) / rows;
    return {{Logit(p), 1 / (rows * std::max(p * (1 - p), common * (1 - common)))}};
  }

  [[nodiscard]] Member At(std::span<const double> links) const override {
    const double logit = links[0];
    return {.parameters = {1 / (1 + std::exp(-logit))},
            .natural = {logit},
            .log_partition = std::max(logit, 0.0) + std::log1p(std::exp(-std::abs(logit)))};
  }

 private:
  static double Logit(double p) { return FiniteLog(p) - FiniteLog(1 - p); }
};

}  // namespace

std::unique_ptr<Family> MakeBernoulli(Options& /*options*/) {
  return std::make_unique<Bernoulli>();
}

}  // namespace efda
