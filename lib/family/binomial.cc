// The successes in a given number of trials; for the Bernoulli, in one. T(x) = x and
// eta = log(p / (1 - p)), which is also the link.
#include <fmt/core.h>

#include "base/error.h"
#include "family/catalogue.h"
#include "numeric/special.h"

namespace efda {
namespace {

class Binomial final : public Family {
 public:
  explicit Binomial(double trials)
      : Family(
            {.support = {.lowest = 0,
                         .highest = trials,
                         .whole = true,
                         .description =
                             trials == 1 ? "0 or 1" : fmt::format("a count from 0 to {}", trials)},
             .statistics = {Statistic::Identity()},
             .parameters = {"p"}}),
        trials_(trials) {}

  [[nodiscard]] Links Estimate(const Sample& sample, Estimator estimator) const override {
    if (estimator == Estimator::kMaximumLikelihood) return {{Logit(sample.means[0] / trials_)}};

    // A conjugate prior at the common probability, worth one trial.
    const double common = sample.all[0].mean / trials_;
    const double trials = sample.weight * trials_ + 1;
    const double p = (sample.weight * sample.means[0] + common) / trials;
    return {{Logit(p), 1 / (trials * std::max(p * (1 - p), common * (1 - common)))}};
  }

  [[nodiscard]] Member At(std::span<const double> links) const override {
    return {.parameters = {1 / (1 + std::exp(-links[0]))}, .natural = {links[0]}};
  }

  [[nodiscard]] double LogBase(double x) const override {
    return LogGamma(trials_ + 1) - LogGamma(x + 1) - LogGamma(trials_ - x + 1);
  }

 private:
  static double Logit(double p) { return FiniteLog(p) - FiniteLog(1 - p); }

  [[nodiscard]] Jet LogPartition(const Jet& eta, const Jet& /*none*/) const override {
    const double small = std::exp(-std::abs(eta.value));
    const double p = (eta.value > 0 ? 1 : small) / (1 + small);
    return trials_ * eta.Through(std::max(eta.value, 0.0) + std::log1p(small), p,
                                 small / ((1 + small) * (1 + small)));
  }

  double trials_;
};

}  // namespace

NumberType MakeBinomial(Options& options) {
  const std::optional<std::size_t> trials = options.Count("trials", 1, 1'000'000'000);
  options.Finish();
  if (!trials) throw Error(Cause::kInvalid, "binomial needs its trials, as in binomial(trials=10)");
  return NumberType::Of<Binomial>(static_cast<double>(*trials));
}

NumberType MakeBernoulli(Options& /*options*/) { return NumberType::Of<Binomial>(1.0); }

}  // namespace efda
