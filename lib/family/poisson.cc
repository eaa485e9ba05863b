// T(x) = x, eta = log(rate), which is also the link.
#include "family/catalogue.h"
#include "family/rate.h"
#include "numeric/special.h"

namespace efda {
namespace {

class Poisson final : public Family {
 public:
  Poisson()
      : Family(
            {.support = Counts(), .statistics = {Statistic::Identity()}, .parameters = {"rate"}}) {}

  [[nodiscard]] Links Estimate(const Sample& sample, Estimator estimator) const override {
    return {LogRate(sample, /*dispersion=*/HUGE_VAL, estimator)};
  }

  [[nodiscard]] Member At(std::span<const double> links) const override {
    return {.parameters = {std::exp(links[0])}, .natural = {links[0]}};
  }

  [[nodiscard]] double LogBase(double x) const override { return -LogGamma(x + 1); }

 private:
  [[nodiscard]] Jet LogPartition(const Jet& eta, const Jet& /*none*/) const override {
    return Exp(eta);
  }
};

}  // namespace

NumberType MakePoisson(Options& /*options*/) { return NumberType::Of<Poisson>(); }

// Counts whose total says nothing about the class: only their shares do.
NumberType MakeMultinomial(Options& options) {
  options.Text("group");
  return {.joint = NumberType::Joint::kMultinomial, .support = Counts()};
}

}  // namespace efda
