// An exponential family, f(x | eta) = h(x) exp(eta . T(x) - A(eta)). It holds no data: it names the
// statistics to keep, and turns their means into a distribution.
//
// To add one, write a file like poisson.cc, and a line in catalogue.cc.
#pragma once

#include <array>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "numeric/jet.h"
#include "numeric/support.h"
#include "stats/moments.h"
#include "stats/shrinkage.h"

namespace efda {

// One component of T(x).
struct Statistic {
  std::string name;
  std::function<void(std::span<double>)> apply;  // Maps values in place. Empty for x itself.

  static Statistic Identity();
  static Statistic Log();

  // `function` must map NaN to NaN.
  template <typename Function>
  static Statistic Of(std::string name, Function function) {
    return {std::move(name), [function](std::span<double> values) {
              for (double& value : values) value = function(value);
            }};
  }
};

// One class's rows of one feature. Each span has an entry for each statistic.
struct Sample {
  double weight = 0;  // Above 0.
  std::span<const double> means;
  std::span<const double> scatters;
  std::span<const ColumnSummary> all;  // Over all classes.

  [[nodiscard]] double freedom() const { return std::max(weight - 1, 0.0); }
};

// A parameter on a scale where any number is valid and errors are about normal, such as a log rate.
struct Link {
  double value = 0;
  double variance = 0;  // Infinite if all classes share it.
};

using Links = std::vector<Link>;

// A family has one or two natural parameters. With one, the second is 0.
using Natural = std::array<double, 2>;

// One distribution of a family.
struct Member {
  std::vector<double> parameters;  // The ordinary ones.
  Natural natural{};
};

class Family {
 public:
  struct Traits {
    Support support;
    std::vector<Statistic> statistics;
    std::vector<std::string> parameters;

    // T(x) ends with the square of the first statistic. That is kept as centred scatter, and the
    // links are a location and a log variance, so that the square can be taken around any origin.
    bool squared = false;

    double period = 0;  // If values lie on a circle.

    // Of T(x).
    [[nodiscard]] std::size_t size() const { return statistics.size() + (squared ? 1 : 0); }
  };

  explicit Family(Traits traits) : traits_(std::move(traits)) {}
  virtual ~Family() = default;

  [[nodiscard]] const Traits& traits() const { return traits_; }

  // Always finite: an estimate on the boundary, such as a rate of 0, stops just short of it.
  [[nodiscard]] virtual Links Estimate(const Sample& sample, Estimator estimator) const = 0;

  // The distribution at these link values.
  [[nodiscard]] virtual Member At(std::span<const double> links) const = 0;

  // log h(x).
  [[nodiscard]] virtual double LogBase(double x) const = 0;

  // A(eta). Its gradient is the mean of T(x), and its Hessian the covariance.
  [[nodiscard]] Jet LogPartition(const Natural& eta) const {
    return LogPartition(Jet::Variable(0, eta[0]), Jet::Variable(1, eta[1]));
  }

  // log f(x | eta) for each x.
  [[nodiscard]] std::vector<double> LogDensities(std::span<const double> values,
                                                 std::span<const double> links) const;

  // The standard errors of eta, estimated from rows of this total weight.
  [[nodiscard]] Natural StandardErrors(const Natural& eta, double weight) const;

 protected:
  // NaN outside the family.
  [[nodiscard]] virtual Jet LogPartition(const Jet& first, const Jet& second) const = 0;

  // The eta at which the mean of T(x) is `means`, by Newton's method from `start`.
  [[nodiscard]] Natural Solve(std::span<const double> means, Natural start) const;

 private:
  Traits traits_;
};

// log(value), with 0 taken as a tiny number whose square and inverse still fit a double.
double FiniteLog(double value);

// The variance of the log of an estimated variance, or of the like: about trigamma(freedom / 2).
inline double LogSpreadVariance(const Sample& sample) {
  const double half = std::max(sample.freedom(), 0.5) / 2;
  return (1 + (0.5 + 1 / (6 * half)) / half) / half;
}

Support PositiveValues();
Support Counts();

}  // namespace efda
