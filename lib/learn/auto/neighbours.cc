#include "learn/auto/neighbours.h"

#include <cmath>

#include "numeric/kernels.h"

namespace efda {
namespace {

using kernels::kPointGroup;

// Sums of its squares fit a float.
constexpr float kFarthest = 1e9;

std::size_t InWholeGroups(std::size_t count) {
  return (count + kPointGroup - 1) / kPointGroup * kPointGroup;
}

}  // namespace

Matrix WhitenerOf(Matrix covariance) {
  if (covariance.rows() == 0 || !std::isnan(kernels::Whiten(covariance.view()))) return covariance;
  Matrix identity(covariance.rows(), covariance.rows());
  for (std::size_t j = 0; j < identity.rows(); ++j) identity[j][j] = 1;
  return identity;
}

Neighbours::Neighbours(Matrix whitener, std::size_t places)
    : whitener_(std::move(whitener)),
      transposed_(whitener_.rows(), InWholeGroups(whitener_.rows())),
      places_(InWholeGroups(places)),
      points_(places_ / kPointGroup * whitener_.rows(), kPointGroup, kernels::kAbsent) {
  for (std::size_t i = 0; i < whitener_.rows(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) transposed_[j][i] = static_cast<float>(whitener_[i][j]);
  }
}

std::span<const float> Neighbours::Whitened(std::span<const double> point) const {
  thread_local Grid<float> storage;
  const std::span<float> padded = storage.Reuse(1, transposed_.columns())[0];
  kernels::TriangularProduct(transposed_, point, padded);
  for (float& value : padded) value = std::abs(value) <= kFarthest ? value : kFarthest;
  return padded.first(point.size());
}

float& Neighbours::Coordinate(std::size_t place, std::size_t j) {
  return points_[place / kPointGroup * whitener_.rows() + j][place % kPointGroup];
}

void Neighbours::Put(std::size_t place, std::span<const double> point) {
  for (std::size_t j = 0; const float value : Whitened(point)) Coordinate(place, j++) = value;
}

void Neighbours::Remove(std::size_t place) {
  for (std::size_t j = 0; j < whitener_.rows(); ++j) Coordinate(place, j) = kernels::kAbsent;
}

std::span<float> Neighbours::Closeness(std::span<const double> point, double softness) const {
  thread_local Grid<float> storage;
  const std::span<float> distances = storage.Reuse(1, places_)[0];
  const float least = kernels::ColumnDistances(points_.view(), Whitened(point), distances);
  const double dimensions = std::max(static_cast<double>(point.size()), 1.0);
  kernels::Closeness(least, static_cast<float>(softness * dimensions), distances);
  return distances;
}

}  // namespace efda
