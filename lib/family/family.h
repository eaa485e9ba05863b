// An exponential family, f(x | eta) = h(x) exp(eta . T(x) - A(eta)). It holds no data: it names the
// statistics to keep, and turns their means into a distribution.
//
// To add one, write a file like poisson.cc, and a line in catalogue.cc.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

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
  static Statistic Power(double exponent);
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
  double variance = 0;
};

using Links = std::vector<Link>;

// One distribution of a family.
struct Member {
  std::vector<double> parameters;  // The ordinary ones.
  std::vector<double> natural;     // eta
  double log_partition = 0;        // A(eta)
};

class Family {
 public:
  struct Traits {
    Support support;
    std::vector<Statistic> statistics;
    std::vector<std::string> parameters;

    // T(x) ends with the square of the first statistic. That is kept as centred scatter, and the
    // first link is a location, so that the square can be taken around any origin.
    bool squared = false;
  };

  explicit Family(Traits traits) : traits_(std::move(traits)) {}
  virtual ~Family() = default;

  [[nodiscard]] const Traits& traits() const { return traits_; }

  // Always finite: an estimate on the boundary, such as a rate of 0, stops just short of it.
  [[nodiscard]] virtual Links Estimate(const Sample& sample, Estimator estimator) const = 0;

  // The distribution at these link values.
  [[nodiscard]] virtual Member At(std::span<const double> links) const = 0;

 private:
  Traits traits_;
};

// log(value), with 0 taken as a tiny number whose square and inverse still fit a double.
double FiniteLog(double value);

Support PositiveValues();

}  // namespace efda
