#include "family/family.h"

#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "numeric/kernels.h"

namespace efda {

Statistic Statistic::Identity() { return {.name = "x"}; }

Statistic Statistic::Log() { return {.name = "log x", .apply = kernels::Log}; }

Statistic Statistic::Power(double exponent) {
  const auto apply = [exponent](std::span<double> values) {
    kernels::Log(values);
    for (double& value : values) value *= exponent;
    kernels::Exp(values);
  };
  return {.name = fmt::format("x^{}", exponent), .apply = apply};
}

double FiniteLog(double value) { return std::log(std::max(value, 1e-150)); }

Support PositiveValues() {
  return {.lowest = std::numeric_limits<double>::min(), .description = "a value above 0"};
}

}  // namespace efda
