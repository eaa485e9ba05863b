#include "family/family.h"

#include <cmath>
#include <utility>

#include "numeric/kernels.h"

namespace efda {
namespace {

using Square = std::array<std::array<double, 2>, 2>;

// Of the Hessian in the family's first `size` parameters.
Square Inverse(const Square& hessian, std::size_t size) {
  if (size == 1) return {{{1 / hessian[0][0], 0}, {0, 0}}};
  const double determinant = hessian[0][0] * hessian[1][1] - hessian[0][1] * hessian[1][0];
  return {{{hessian[1][1] / determinant, -hessian[0][1] / determinant},
           {-hessian[1][0] / determinant, hessian[0][0] / determinant}}};
}

}  // namespace

Statistic Statistic::Identity() { return {.name = "x"}; }

Statistic Statistic::Log() { return {.name = "log x", .apply = kernels::Log}; }

std::vector<double> Family::LogDensities(std::span<const double> values,
                                         std::span<const double> links) const {
  std::vector<double> centred(links.begin(), links.end());
  const double origin = traits_.squared ? std::exchange(centred[0], 0) : 0;
  const Natural eta = At(centred).natural;

  std::vector<double> logs(values.size(), -LogPartition(eta).value);
  for (std::size_t i = 0; i < traits_.statistics.size(); ++i) {
    std::vector<double> statistic(values.begin(), values.end());
    if (traits_.statistics[i].apply) traits_.statistics[i].apply(statistic);
    for (std::size_t row = 0; row < logs.size(); ++row) {
      const double t = statistic[row] - origin;
      logs[row] += traits_.squared ? eta[1] * t * t : eta[i] * t;
    }
  }

  for (std::size_t row = 0; row < logs.size(); ++row) logs[row] += LogBase(values[row]);
  return logs;
}

Natural Family::StandardErrors(const Natural& eta, double weight) const {
  const Square covariance = Inverse(LogPartition(eta).hessian, traits_.size());
  return {std::sqrt(covariance[0][0] / weight), std::sqrt(covariance[1][1] / weight)};
}

Natural Family::Solve(std::span<const double> means, Natural start) const {
  Natural eta = start;
  Jet at = LogPartition(eta);
  for (int iteration = 0; iteration < 100; ++iteration) {
    const Natural residual{means[0] - at.gradient[0],
                           means.size() > 1 ? means[1] - at.gradient[1] : 0};
    const Square inverse = Inverse(at.hessian, means.size());
    const Natural step{inverse[0][0] * residual[0] + inverse[0][1] * residual[1],
                       inverse[1][0] * residual[0] + inverse[1][1] * residual[1]};

    // The squared length of the step in standard deviations of T(x). Damped by that, it stays
    // within a family whose A is self-concordant; for any other it is halved until it does.
    const double decrement = step[0] * residual[0] + step[1] * residual[1];
    if (!std::isfinite(decrement) || decrement < 1e-26) break;
    for (double length = 1 / (1 + std::sqrt(decrement)); length > 1e-9; length /= 2) {
      const Natural next{eta[0] + length * step[0], eta[1] + length * step[1]};
      if (const Jet there = LogPartition(next); std::isfinite(there.value)) {
        eta = next;
        at = there;
        break;
      }
    }
  }
  return eta;
}

double FiniteLog(double value) { return std::log(std::max(value, 1e-150)); }

Support PositiveValues() {
  return {.lowest = std::numeric_limits<double>::min(), .description = "a value above 0"};
}

Support Counts() { return {.lowest = 0, .whole = true, .description = "a count of 0 or more"}; }

}  // namespace efda
