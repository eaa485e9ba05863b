// One group of a block's events, as an Eigen array that stays in registers.
#pragma once

#include <Eigen/Core>

#include "numeric/blocks.h"

namespace efda::kernels {

using Group = Eigen::Array<float, kGroup, 1>;

inline Eigen::Map<Group> GroupAt(float* first) { return Eigen::Map<Group>(first); }
inline Group GroupAt(const float* first) { return Eigen::Map<const Group>(first); }

template <typename T>
auto GroupAt(View<T> block, std::size_t row, std::size_t first) {
  return GroupAt(block.data + row * block.stride + first);
}

}  // namespace efda::kernels
