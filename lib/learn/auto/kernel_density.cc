#include "learn/auto/kernel_density.h"

namespace efda {

void KernelDensity::Append(ConstBlock whitened, std::size_t event, std::int32_t k) {
  if (size() == classes_.capacity()) {
    classes_.reserve(size() + size() / 4 + kGroup);
    slopes_.Reserve(classes_.capacity());
  }
  classes_.push_back(k);
  slopes_.Grow(size(), slopes_.columns());

  const std::span<float> slopes = slopes_[size() - 1];
  float squares = 0;
  for (std::size_t j = 0; j + 1 < slopes.size(); ++j) {
    slopes[j] = -2 * whitened[j][event];
    squares += whitened[j][event] * whitened[j][event];
  }
  slopes.back() = 1;
  squares_.push_back(squares);
}

Grid<float> KernelDensity::Distances(std::size_t first, std::size_t count, ConstBlock whitened,
                                     Grid<float> storage) const {
  kernels::Affine(slopes_.view().Rows(first, count), std::span(squares_).subspan(first, count),
                  whitened, storage.Reuse(count, whitened.columns));
  return storage;
}

// A class without such a point is far from everything.
KernelDensity KernelDensity::Means(std::size_t first, std::span<const float> weights,
                                   std::size_t classes) const {
  Grid<float> sums(classes, slopes_.columns());
  for (std::size_t point = first; const float weight : weights) {
    const std::span<float> own = sums[static_cast<std::size_t>(classes_[point])];
    std::ranges::transform(own, slopes_[point++], own.begin(),
                           [=](float sum, float slope) { return sum + weight * slope; });
  }

  KernelDensity means(slopes_.columns() - 1);
  for (std::size_t k = 0; k < classes; ++k) {
    const float total = sums[k].back();
    for (float& sum : sums[k]) sum = total > 0 ? sum / total / -2 : 1e3F;
    means.Append({sums[k].data(), sums.columns(), 1}, 0, static_cast<std::int32_t>(k));
  }
  return means;
}

// In more columns distances are more alike, so the kernels start narrower.
void KernelDensity::Sum(std::size_t first, ConstBlock distances, std::span<const float> weights,
                        float blur, Block sums) const {
  const std::size_t columns = slopes_.columns() - 1;
  std::size_t squarings = 1;
  for (std::size_t power = 4; power * power <= columns + 2; power *= 2) ++squarings;

  const float softness = blur * static_cast<float>(std::max<std::size_t>(columns, 1));
  for (std::size_t row = 0; row < sums.rows; ++row) std::ranges::fill(sums[row], 0);
  kernels::AddKernels(distances, {classes().subspan(first), weights}, softness, squarings, sums);
}

}  // namespace efda
