// Weighted points, and how close a row is to each under some covariance. Closeness is relative to
// the nearest point, so it suits dense and sparse regions alike.
#pragma once

#include <span>

#include "numeric/matrix.h"

namespace efda {

// A lower triangular W with W' W = inverse(covariance), of which only the lower triangle is read.
// If that is not positive definite, the identity.
Matrix WhitenerOf(Matrix covariance);

class Neighbours {
 public:
  Neighbours() = default;

  // With room for `places` points or a few more, all absent.
  Neighbours(Matrix whitener, std::size_t places);

  [[nodiscard]] const Matrix& whitener() const { return whitener_; }

  void Put(std::size_t place, std::span<const double> point);
  void Remove(std::size_t place);

  // For each place, (least + softness) / (squared distance + softness), where the softness is this
  // much for each dimension. Valid until the next call, on any instance.
  [[nodiscard]] std::span<float> Closeness(std::span<const double> point, double softness) const;

 private:
  [[nodiscard]] std::span<const float> Whitened(std::span<const double> point) const;
  float& Coordinate(std::size_t place, std::size_t j);

  Matrix whitener_;
  Grid<float> transposed_;  // The whitener, in whole groups of columns.
  std::size_t places_ = 0;
  Grid<float> points_;  // Whitened, and laid out for kernels::ColumnDistances().
};

}  // namespace efda
