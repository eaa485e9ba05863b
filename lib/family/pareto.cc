// T(x) = log(x / minimum), which is exponential.
#include <fmt/core.h>

#include "family/catalogue.h"
#include "family/scale.h"

namespace efda {
namespace {

class Pareto final : public ScaleFamily {
 public:
  explicit Pareto(double minimum)
      : ScaleFamily(
            {.support = {.lowest = minimum,
                         .description = fmt::format("a value of {} or more", minimum)},
             .statistics = {Statistic::Of("log(x / minimum)",
                                          [minimum](double x) { return std::log(x / minimum); })},
             .parameters = {"minimum", "shape"}}),
        minimum_(minimum) {}

  [[nodiscard]] double LogBase(double x) const override { return -std::log(x); }

 private:
  [[nodiscard]] std::vector<double> Parameters(double mean) const override {
    return {minimum_, 1 / mean};
  }

  double minimum_;
};

}  // namespace

NumberType MakePareto(Options& options) {
  return NumberType::Of<Pareto>(options.Number("minimum", 1e-100, 1e100).value_or(1));
}

}  // namespace efda
