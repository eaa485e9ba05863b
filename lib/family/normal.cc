// T = (t, t^2) and eta = (mean, -1/2) / variance, where t is x or, for the lognormal, log x. The
// links are the mean and the log variance.
#include <numbers>

#include "base/error.h"
#include "family/catalogue.h"

namespace efda {
namespace {

struct Spread {
  bool pooled = false;
  std::optional<double> known;

  explicit Spread(Options& options) {
    pooled = options.Is("variance", "pooled");
    try {
      if (!pooled) known = options.Number("variance", 1e-100, 1e100);
    } catch (const Error& error) {
      throw Error(error.cause(), "{}; or variance=pooled", error.what());
    }
  }
};

// The variance within classes. Where it is below the total variance by no more than chance
// explains, the spread of the class means counts towards it too: with many classes of one row, that
// is most of the evidence.
double CommonVariance(const ColumnSummary& all) {
  const double within = WithinVariance(all);
  const double total = all.total / all.weight;
  if (within >= total) return within;

  const double ratio = within / total;
  const double chance =
      std::pow(ratio * std::exp(1 - ratio), all.freedom / 2);  // Chernoff's bound.
  const double rows = std::max(all.weight - all.freedom - 2, 0.0) * std::min(30 * chance, 1.0);
  return within + (total - within) * rows / (all.freedom + rows + 1);
}

class Normal final : public Family {
 public:
  Normal(bool of_log, Spread spread)
      : Family({.support = of_log ? PositiveValues() : Support(),
                .statistics = {of_log ? Statistic::Log() : Statistic::Identity()},
                .parameters = {of_log ? "log_mean" : "mean", of_log ? "log_variance" : "variance"},
                .squared = true}),
        of_log_(of_log),
        spread_(spread) {}

  [[nodiscard]] Links Estimate(const Sample& sample, Estimator estimator) const override {
    const double variance = spread_.known ? *spread_.known : Variance(sample, estimator);
    const bool shared = spread_.known || spread_.pooled;

    // A variance that came out small by chance must not make its mean look precise.
    const double pooled = shared ? variance : CommonVariance(sample.all[0]);
    const double of_mean = std::max(variance, std::sqrt(variance) * std::sqrt(pooled));
    return {{sample.means[0], of_mean / sample.weight},
            {2 * FiniteLog(std::sqrt(variance)), shared ? HUGE_VAL : LogSpreadVariance(sample)}};
  }

  [[nodiscard]] Member At(std::span<const double> links) const override {
    const double variance = std::exp(links[1]);
    return {.parameters = {links[0], variance}, .natural = {links[0] / variance, -0.5 / variance}};
  }

  [[nodiscard]] double LogBase(double x) const override {
    return -std::log(2 * std::numbers::pi) / 2 - (of_log_ ? std::log(x) : 0);
  }

 private:
  [[nodiscard]] double Variance(const Sample& sample, Estimator estimator) const {
    const ColumnSummary& all = sample.all[0];
    const double total = all.total / all.weight;

    if (estimator == Estimator::kMaximumLikelihood) {
      // A class that is constant becomes a narrow spike.
      const double own =
          spread_.pooled ? all.within / all.weight : sample.scatters[0] / sample.weight;
      return own > 0 ? own : 1e-9 * total;
    }

    // Widened as Student's predictive distribution is, for the errors of the mean and the variance.
    const double freedom = spread_.pooled ? all.freedom : sample.freedom();
    const double own = spread_.pooled ? CommonVariance(all)
                                      : Steadied(sample.scatters[0], freedom, CommonVariance(all));
    return std::max(own * (1 + 2 / (freedom + 2)), 1e-24 * total);
  }

  [[nodiscard]] Jet LogPartition(const Jet& linear, const Jet& square) const override {
    return linear * (linear / (-4 * square)) - Log(-2 * square) / 2;
  }

  bool of_log_;
  Spread spread_;
};

}  // namespace

NumberType MakeNormal(Options& options) {
  if (options.Text("block")) return {.joint = NumberType::Joint::kNormal};
  return NumberType::Of<Normal>(/*of_log=*/false, Spread(options));
}

NumberType MakeLognormal(Options& options) {
  return NumberType::Of<Normal>(/*of_log=*/true, Spread(options));
}

}  // namespace efda
