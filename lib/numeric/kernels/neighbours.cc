#include <cmath>

#include "numeric/kernels.h"
#include "numeric/kernels/eigen.h"

namespace efda::kernels {
namespace {

// So many points' sums stay in registers while their coordinates pass.
constexpr std::size_t kPointsAtOnce = 32;

void DistancesOfChunk(View<const float> points, std::span<const double> point, float* distances) {
  using Chunk = Eigen::Array<float, kPointsAtOnce, 1>;
  Chunk sums = Chunk::Zero();
  for (std::size_t j = 0; j < points.rows; ++j) {
    sums += (Eigen::Map<const Chunk>(points[j].data()) - static_cast<float>(point[j])).square();
  }
  Eigen::Map<Chunk>{distances} = sums;
}

}  // namespace

float ColumnDistances(View<const float> points, std::span<const double> point,
                      std::span<float> distances) {
  static_assert(kPointGroup % kPointsAtOnce == 0);
  for (std::size_t first = 0; first < points.columns; first += kPointsAtOnce) {
    DistancesOfChunk(points.Columns(first, kPointsAtOnce), point, &distances[first]);
  }
  return AsArray(distances).minCoeff();
}

void Closeness(float least, float softness, std::span<float> distances) {
  for (float& distance : distances) distance = (least + softness) / (distance + softness);
}

void Sharpen(std::span<float> closeness) {
  AsArray(closeness) = AsArray(closeness).max(1e-9F).square();
}

void RowDots(View<const float> weights, std::span<const float> values, std::span<double> dots) {
  for (std::size_t row = 0; row < weights.rows; ++row) {
    const std::span<const float> own = values.subspan(row * weights.columns, weights.columns);
    dots[row] = (AsArray(weights[row]) * AsArray(own)).sum();
  }
}

std::pair<std::size_t, std::size_t> LeastBelowDiagonal(ConstView matrix) {
  std::size_t best = 1;
  double least = matrix[1][0];
  for (std::size_t row = 2; row < matrix.rows; ++row) {
    const double own = AsArray(matrix[row].first(row)).minCoeff();
    if (own < least) best = row;
    least = std::min(least, own);
  }
  const std::span<const double> values = matrix[best].first(best);
  return {best, std::ranges::min_element(values) - values.begin()};
}

}  // namespace efda::kernels
