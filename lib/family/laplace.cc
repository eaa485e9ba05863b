// T(x) = |x - location|, which is exponential.
#include <numbers>

#include "family/catalogue.h"
#include "family/scale.h"

namespace efda {
namespace {

class Laplace final : public ScaleFamily {
 public:
  explicit Laplace(double location)
      : ScaleFamily(
            {.statistics = {Statistic::Of("|x - location|",
                                          [location](double x) { return std::abs(x - location); })},
             .parameters = {"location", "scale"}}),
        location_(location) {}

  [[nodiscard]] double LogBase(double /*x*/) const override { return -std::numbers::ln2; }

 private:
  [[nodiscard]] std::vector<double> Parameters(double mean) const override {
    return {location_, mean};
  }

  double location_;
};

}  // namespace

NumberType MakeLaplace(Options& options) {
  return NumberType::Of<Laplace>(options.Number("location", -1e100, 1e100).value_or(0));
}

}  // namespace efda
