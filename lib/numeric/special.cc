#include "numeric/special.h"

#include <cmath>
#include <numbers>

#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/trigamma.hpp>
#include <boost/math/tools/minima.hpp>

namespace efda {

double LogGamma(double a) {
  int sign = 0;
  return lgamma_r(a, &sign);
}

Jet LogGamma(const Jet& a) {
  namespace policies = boost::math::policies;
  const policies::policy<policies::promote_double<false>> in_doubles;
  if (std::isnan(a.value) || a.value < 1e-100 || a.value > 1e100) return NAN;
  return a.Through(LogGamma(a.value), boost::math::digamma(a.value, in_doubles),
                   boost::math::trigamma(a.value, in_doubles));
}

Jet LogBesselOfRoot(const Jet& a) {
  if (a.value < 1e-6) return a / 4 - a * a / 64;

  const Jet root = Sqrt(a);
  if (root.value > 500 || std::isnan(root.value)) {
    const Jet t = 1 / root;
    const Jet series = t * (1.0 / 8 + t * (1.0 / 16 + t * (25.0 / 384 + t * (13.0 / 128))));
    return root - Log(2 * std::numbers::pi * root) / 2 + series;
  }

  const double order_zero = std::cyl_bessel_i(0, root.value);
  const double ratio = std::cyl_bessel_i(1, root.value) / order_zero;
  return root.Through(std::log(order_zero), ratio, 1 - ratio / root.value - ratio * ratio);
}

double Maximise(const std::function<double(double)>& function, double lowest, double highest) {
  const auto negated = [&function](double logarithm) { return -function(std::exp(logarithm)); };
  std::uintmax_t iterations = 60;
  const auto [best, value] = boost::math::tools::brent_find_minima(
      negated, std::log(lowest), std::log(highest), /*bits=*/20, iterations);
  return std::clamp(std::exp(best), lowest, highest);
}

}  // namespace efda
