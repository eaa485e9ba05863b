#include "learn/auto/neighbours.h"

#include <cmath>

#include "numeric/kernels.h"

namespace efda {
namespace {

// Sums of squares of both fit a float.
constexpr double kFarthest = 1e9;
constexpr float kAbsent = 1e15F;

}  // namespace

Matrix WhitenerOf(Matrix covariance) {
  if (covariance.rows() == 0 || !std::isnan(kernels::Whiten(covariance.view()))) return covariance;
  Matrix identity(covariance.rows(), covariance.rows());
  for (std::size_t j = 0; j < identity.rows(); ++j) identity[j][j] = 1;
  return identity;
}

Neighbours::Neighbours(Matrix whitener, std::size_t places)
    : whitener_(std::move(whitener)),
      points_(whitener_.rows(),
              (places + kernels::kPointGroup - 1) / kernels::kPointGroup * kernels::kPointGroup,
              kAbsent) {}

std::span<const double> Neighbours::Whitened(std::span<const double> point) const {
  thread_local std::vector<double> whitened;
  whitened.assign(whitener_.rows(), 0);
  kernels::AddProduct({point.data(), 1, point.size()}, whitener_,
                      {whitened.data(), 1, whitened.size()});
  for (double& value : whitened) value = std::abs(value) <= kFarthest ? value : kFarthest;
  return whitened;
}

void Neighbours::Put(std::size_t place, std::span<const double> point) {
  for (std::size_t j = 0; const double value : Whitened(point)) {
    points_[j++][place] = static_cast<float>(value);
  }
}

void Neighbours::Remove(std::size_t place) {
  for (std::size_t j = 0; j < points_.rows(); ++j) points_[j][place] = kAbsent;
}

std::span<float> Neighbours::Closeness(std::span<const double> point, double softness) const {
  thread_local std::vector<float> distances;
  distances.resize(points_.columns());
  const float least = kernels::ColumnDistances(points_.view(), Whitened(point), distances);
  const double dimensions = std::max(static_cast<double>(points_.rows()), 1.0);
  kernels::Closeness(least, static_cast<float>(softness * dimensions), distances);
  return distances;
}

}  // namespace efda
