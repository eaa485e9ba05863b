// Penalised discriminant analysis: the covariance is Sigma + lambda Omega, where w' Omega w is
// large for coefficients w that are rough. Omega is in the features' own units and order.
#pragma once

#include <cstdint>
#include <optional>

#include "base/options.h"
#include "learn/gaussian/metric.h"

namespace efda {

class Penalty {
 public:
  // Takes penalty, width and lambda.
  explicit Penalty(Options& options);

  // How many times it factorises for one metric.
  [[nodiscard]] int candidates() const;

  [[nodiscard]] Metric Estimate(const Moments& moments, Estimator estimator) const;

 private:
  [[nodiscard]] Matrix Omega(std::size_t features) const;
  [[nodiscard]] Matrix InStandardUnits(const Metric& sample) const;

  std::string shape_;
  std::optional<std::size_t> width_;
  std::optional<double> lambda_;
};

}  // namespace efda
