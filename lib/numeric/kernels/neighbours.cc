#include <cmath>

#include "numeric/kernels.h"
#include "numeric/kernels/eigen.h"

namespace efda::kernels {
namespace {

// So many points' sums stay in registers while their coordinates pass.
using Group = Eigen::Array<float, kPointGroup, 1>;

Eigen::Map<const Group> GroupAt(View<const float> matrix, std::size_t row, std::size_t first) {
  return Eigen::Map<const Group>(&matrix[row][first]);
}

Group DistancesOfGroup(View<const float> group, std::span<const float> point) {
  if (group.rows > 0 && GroupAt(group, 0, 0).minCoeff() == kAbsent) {
    return Group::Constant(kAbsent * kAbsent);
  }

  Group sums = Group::Zero();
  for (std::size_t j = 0; j < group.rows; ++j) sums += (GroupAt(group, j, 0) - point[j]).square();
  return sums;
}

// The last values are read twice, in place of one by one.
double LeastOf(std::span<const double> values) {
  constexpr std::size_t kAtOnce = 8;
  using Chunk = Eigen::Array<double, kAtOnce, 1>;
  if (values.size() < kAtOnce) return std::ranges::min(values);

  Chunk least = Eigen::Map<const Chunk>(values.last(kAtOnce).data());
  for (std::size_t first = 0; first + kAtOnce < values.size(); first += kAtOnce) {
    least = least.min(Eigen::Map<const Chunk>(&values[first]));
  }
  return least.minCoeff();
}

}  // namespace

void TriangularProduct(View<const float> upper, std::span<const double> vector,
                       std::span<float> product) {
  for (std::size_t first = 0; first < upper.columns; first += kPointGroup) {
    Group sums = Group::Zero();
    for (std::size_t j = 0; j < std::min(upper.rows, first + kPointGroup); ++j) {
      sums += GroupAt(upper, j, first) * static_cast<float>(vector[j]);
    }
    Eigen::Map<Group>{&product[first]} = sums;
  }
}

float ColumnDistances(View<const float> points, std::span<const float> point,
                      std::span<float> distances) {
  Group least = Group::Constant(HUGE_VALF);
  for (std::size_t first = 0; first < distances.size(); first += kPointGroup) {
    const Group own =
        DistancesOfGroup(points.Rows(first / kPointGroup * point.size(), point.size()), point);
    Eigen::Map<Group>{&distances[first]} = own;
    least = least.min(own);
  }
  return least.minCoeff();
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
    const double own = LeastOf(matrix[row].first(row));
    if (own < least) best = row;
    least = std::min(least, own);
  }
  const std::span<const double> values = matrix[best].first(best);
  return {best, std::ranges::min_element(values) - values.begin()};
}

}  // namespace efda::kernels
