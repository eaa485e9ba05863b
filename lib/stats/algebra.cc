#include "stats/algebra.h"

#include <numeric>

namespace efda {

Places SamePlaces(std::size_t count) {
  Places places(count);
  std::iota(places.begin(), places.end(), 0);
  return places;
}

std::size_t CountOf(const Places& places) {
  return places.empty() ? 0 : static_cast<std::size_t>(std::max(std::ranges::max(places) + 1, 0));
}

void AddAt(ConstView source, const Places& rows, const Places& columns, View<double> target) {
  for (std::size_t i = 0; i < source.rows; ++i) {
    if (rows[i] < 0) continue;
    const std::span<double> sums = target[static_cast<std::size_t>(rows[i])];
    for (std::size_t j = 0; j < source.columns; ++j) {
      if (columns[j] >= 0) sums[static_cast<std::size_t>(columns[j])] += source[i][j];
    }
  }
}

Matrix RegroupRows(ConstView source, const Places& places) {
  Matrix sums(CountOf(places), source.columns);
  AddAt(source, places, SamePlaces(source.columns), sums.view());
  return sums;
}

Matrix RegroupColumns(ConstView source, const Places& places) {
  Matrix sums(source.rows, CountOf(places));
  AddAt(source, SamePlaces(source.rows), places, sums.view());
  return sums;
}

void ScaleWeights(double factor, std::span<double> weights) {
  for (double& weight : weights) weight = weight > 0 ? std::max(weight * factor, kLeastWeight) : 0;
}

void ScaleSums(double factor, std::span<double> sums) {
  const double smallest = 1e-300 / factor;
  for (double& sum : sums) sum = (std::abs(sum) < smallest ? 0 : sum) * factor;
}

}  // namespace efda
