// Weighted points of several classes, each a heavy-tailed kernel. Closeness is relative to the
// nearest point, so the kernels suit dense and sparse regions alike.
#pragma once

#include <vector>

#include "numeric/blocks.h"
#include "numeric/heap_bytes.h"

namespace efda {

// It takes whitened blocks, whose last row is each event's sum of squares.
class KernelDensity {
 public:
  // Broad, medium and narrow.
  static constexpr std::size_t kWidths = 3;

  explicit KernelDensity(std::size_t columns = 0) : slopes_(0, columns + 1) {}

  [[nodiscard]] std::size_t size() const { return classes_.size(); }
  [[nodiscard]] std::span<const std::int32_t> classes() const { return classes_; }

  // Adds a point at one event of a block.
  void Append(ConstBlock whitened, std::size_t event, std::int32_t k);

  // The squared distances of `count` points from each event. An earlier result can be reused.
  [[nodiscard]] Grid<float> Distances(std::size_t first, std::size_t count, ConstBlock whitened,
                                      Grid<float> storage = {}) const;

  // One point for each class: the mean of those from `first` on that have a weight.
  [[nodiscard]] KernelDensity Means(std::size_t first, std::span<const float> weights,
                                    std::size_t classes) const;

  // For the distances and the weights of the points from `first` on, writes each class's sum of
  // kernels, for each width in turn. `blur` is added to each squared distance, for each column.
  void Sum(std::size_t first, ConstBlock distances, std::span<const float> weights, float blur,
           Block sums) const;

  [[nodiscard]] std::size_t bytes() const { return HeapBytes(slopes_, squares_, classes_); }

 private:
  Grid<float> slopes_;  // -2 times each point, and then 1.
  std::vector<float> squares_;
  std::vector<std::int32_t> classes_;
};

}  // namespace efda
