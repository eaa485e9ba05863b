// A value with its first and second derivatives in two variables. A formula written in jets gives
// its own gradient and Hessian.
#pragma once

#include <array>
#include <cmath>

namespace efda {

struct Jet {
  // NOLINTNEXTLINE(google-explicit-constructor): a constant is a jet.
  Jet(double constant = 0) : value(constant) {}

  static Jet Variable(std::size_t index, double at) {
    Jet jet(at);
    jet.gradient.at(index) = 1;
    return jet;
  }

  // f(this), given f and its two derivatives at `value`.
  [[nodiscard]] Jet Through(double f, double slope, double curvature) const {
    Jet result(f);
    for (std::size_t i = 0; i < 2; ++i) {
      result.gradient[i] = slope * gradient[i];
      for (std::size_t j = 0; j < 2; ++j) {
        result.hessian[i][j] = slope * hessian[i][j] + curvature * gradient[i] * gradient[j];
      }
    }
    return result;
  }

  double value;
  std::array<double, 2> gradient{};
  std::array<std::array<double, 2>, 2> hessian{};
};

inline Jet operator+(Jet a, const Jet& b) {
  a.value += b.value;
  for (std::size_t i = 0; i < 2; ++i) {
    a.gradient[i] += b.gradient[i];
    for (std::size_t j = 0; j < 2; ++j) a.hessian[i][j] += b.hessian[i][j];
  }
  return a;
}

inline Jet operator*(const Jet& a, const Jet& b) {
  Jet product(a.value * b.value);
  for (std::size_t i = 0; i < 2; ++i) {
    product.gradient[i] = a.value * b.gradient[i] + b.value * a.gradient[i];
    for (std::size_t j = 0; j < 2; ++j) {
      product.hessian[i][j] = a.value * b.hessian[i][j] + b.value * a.hessian[i][j] +
                              a.gradient[i] * b.gradient[j] + a.gradient[j] * b.gradient[i];
    }
  }
  return product;
}

inline Jet operator-(const Jet& a) { return a.Through(-a.value, -1, 0); }
inline Jet operator-(const Jet& a, const Jet& b) { return a + -b; }

inline Jet operator/(const Jet& a, const Jet& b) {
  const double inverse = 1 / b.value;
  return a * b.Through(inverse, -inverse * inverse, 2 * inverse * inverse * inverse);
}

inline Jet Log(const Jet& a) {
  return a.Through(std::log(a.value), 1 / a.value, -1 / (a.value * a.value));
}

inline Jet Exp(const Jet& a) {
  const double power = std::exp(a.value);
  return a.Through(power, power, power);
}

inline Jet Sqrt(const Jet& a) {
  const double root = std::sqrt(a.value);
  return a.Through(root, 0.5 / root, -0.25 / (root * a.value));
}

}  // namespace efda
