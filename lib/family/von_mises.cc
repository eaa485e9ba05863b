// For x on a circle of a given period. T(x) is its cosine and sine, and eta, whose parts are also
// the links, is concentration * (cos mean, sin mean).
#include <numbers>

#include "family/catalogue.h"
#include "numeric/special.h"

namespace efda {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

class VonMises final : public Family {
 public:
  explicit VonMises(double period)
      : Family({.statistics = {Statistic::Of("cos",
                                             [=](double x) { return std::cos(Angle(x, period)); }),
                               Statistic::Of("sin",
                                             [=](double x) { return std::sin(Angle(x, period)); })},
                .parameters = {"mean", "concentration"},
                .period = period}),
        period_(period) {}

  [[nodiscard]] Links Estimate(const Sample& sample, Estimator estimator) const override {
    // The variance of T(x) is 1 - length^2, with length that of its mean.
    const double scatter = sample.scatters[0] + sample.scatters[1];
    double variance = scatter / sample.weight;
    double length = std::hypot(sample.means[0], sample.means[1]);
    if (estimator == Estimator::kShrunk) {
      variance = Steadied(scatter, sample.freedom(),
                          WithinVariance(sample.all[0]) + WithinVariance(sample.all[1]));
      length = std::sqrt(std::max(1 - variance, 0.0));
    }

    double concentration = length * (1 + variance) / std::max(variance, 1e-10);
    if (concentration < 1e6) concentration = Solve(std::array{length}, {concentration})[0];

    const double mean = std::atan2(sample.means[1], sample.means[0]);
    const double error = (2 + concentration) / sample.weight;
    return {{concentration * std::cos(mean), error}, {concentration * std::sin(mean), error}};
  }

  [[nodiscard]] Member At(std::span<const double> links) const override {
    const double turns = std::atan2(links[1], links[0]) / kTurn;
    return {.parameters = {period_ * (turns - std::floor(turns)), std::hypot(links[0], links[1])},
            .natural = {links[0], links[1]}};
  }

  [[nodiscard]] double LogBase(double /*x*/) const override { return -std::log(period_); }

 private:
  static double Angle(double x, double period) { return std::fmod(x, period) / period * kTurn; }

  [[nodiscard]] Jet LogPartition(const Jet& of_cos, const Jet& of_sin) const override {
    return LogBesselOfRoot(of_cos * of_cos + of_sin * of_sin);
  }

  double period_;
};

}  // namespace

NumberType MakeVonMises(Options& options) {
  return NumberType::Of<VonMises>(options.Number("period", 1e-100, 1e100).value_or(kTurn));
}

}  // namespace efda
