// T(x) = x.
#include "family/catalogue.h"
#include "family/scale.h"

namespace efda {
namespace {

class Exponential final : public ScaleFamily {
 public:
  Exponential()
      : ScaleFamily({.support = {.lowest = 0, .description = "a value of 0 or more"},
                     .statistics = {Statistic::Identity()},
                     .parameters = {"scale"}}) {}

  [[nodiscard]] double LogBase(double /*x*/) const override { return 0; }

 private:
  [[nodiscard]] std::vector<double> Parameters(double mean) const override { return {mean}; }
};

}  // namespace

NumberType MakeExponential(Options& /*options*/) { return NumberType::Of<Exponential>(); }

}  // namespace efda
