// T(x) = (x, x^2), eta = (mean, -1/2) / variance. The links are the mean and the log variance.
#include <cmath>

#include "family/catalogue.h"

namespace efda {
namespace {

class Normal final : public Family {
 public:
  Normal()
      : Family({.statistics = {Statistic::Identity()},
                .parameters = {"mean", "variance"},
                .squared = true}) {}

  [[nodiscard]] Links Estimate(const Sample& sample, Estimator estimator) const override {
    const ColumnSummary& all = sample.all[0];
    const double total_variance = all.total / all.weight;

    if (estimator == Estimator::kMaximumLikelihood) {
      // A class that is constant becomes a narrow spike.
      const double variance = sample.scatters[0] / sample.weight;
      return {{sample.means[0]}, {SafeLog(variance > 0 ? variance : 1e-9 * total_variance)}};
    }

    // Widened as Student's predictive distribution is, for the errors of the mean and the variance.
    const double freedom = sample.freedom();
    const double variance = Steadied(sample.scatters[0], freedom, WithinVariance(all));
    const double widened = std::max(variance * (1 + 2 / (freedom + 2)), 1e-24 * total_variance);

    // The log of a variance varies by trigamma(freedom / 2). A variance that came out small by
    // chance must not make its mean look precise.
    const double half = std::max(freedom, 0.5) / 2;
    const double of_log = (1 + (0.5 + 1 / (6 * half)) / half) / half;
    const double of_mean =
        std::max(widened, std::sqrt(widened) * std::sqrt(WithinVariance(all))) / sample.weight;
    return {{sample.means[0], of_mean}, {SafeLog(widened), of_log}};
  }

  [[nodiscard]] Member At(std::span<const double> links) const override {
    const double mean = links[0];
    const double variance = std::exp(links[1]);
    return {.parameters = {mean, variance},
            .natural = {mean / variance, -0.5 / variance},
            .log_partition = (mean * mean / variance + links[1]) / 2};
  }

 private:
  static double SafeLog(double variance) { return 2 * FiniteLog(std::sqrt(variance)); }
};

}  // namespace

std::unique_ptr<Family> MakeNormal(Options& /*options*/) { return std::make_unique<Normal>(); }

}  // namespace efda
