// What the scoring kernels need of the matrix products.
#pragma once

#include <cstddef>

#include "numeric/matrix.h"

namespace efda::kernels {

// A long sum is made in parts of this many terms: they fit the cache, and its roundings stay small.
inline constexpr std::size_t kTermsAtOnce = 128;

// So many rows of a left factor are multiplied together.
template <typename T>
inline constexpr std::size_t kBandRows = 96 / sizeof(T);

// About how long one core takes for a product of T with so many cells and terms.
template <typename T>
double ProductNs(std::size_t rows, std::size_t columns, std::size_t terms) {
  return static_cast<double>(rows * columns * terms * sizeof(T)) / 160;
}

// result += left * weights', for what Arrange() has made of the weights. The result may have
// further columns, up to a whole vector.
void AddArrangedProduct(View<const float> left, View<const float> arranged, View<float> result);

}  // namespace efda::kernels
