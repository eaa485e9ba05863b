// T(x) = log x, eta = degrees / 2 - 1. The link is the log of the degrees of freedom.
#include <numbers>

#include "family/catalogue.h"
#include "numeric/special.h"

namespace efda {
namespace {

class ChiSquared final : public Family {
 public:
  ChiSquared()
      : Family({.support = PositiveValues(),
                .statistics = {Statistic::Log()},
                .parameters = {"degrees"}}) {}

  [[nodiscard]] Links Estimate(const Sample& sample, Estimator /*estimator*/) const override {
    // digamma(half) is about log(half - 1/2) when that is large, and -1 / half when it is small.
    const double digamma = std::min(sample.means[0] - std::numbers::ln2, 200.0);
    const double start = digamma > -2.2 ? std::exp(digamma) + 0.5 : -1 / (digamma + 0.58);
    const double half = start > 1e6 ? start : Solve(sample.means, {start - 1})[0] + 1;

    const double information = half * half * LogPartition({half - 1}).hessian[0][0];
    return {{std::log(2 * half), 1 / (sample.weight * information)}};
  }

  [[nodiscard]] Member At(std::span<const double> links) const override {
    const double degrees = std::exp(links[0]);
    return {.parameters = {degrees}, .natural = {degrees / 2 - 1}};
  }

  [[nodiscard]] double LogBase(double x) const override { return -x / 2; }

 private:
  using Family::LogPartition;
  [[nodiscard]] Jet LogPartition(const Jet& eta, const Jet& /*none*/) const override {
    return LogGamma(eta + 1) + (eta + 1) * std::numbers::ln2;
  }
};

}  // namespace

NumberType MakeChiSquared(Options& /*options*/) { return NumberType::Of<ChiSquared>(); }

}  // namespace efda
