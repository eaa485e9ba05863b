#include "learn/auto/tree.h"

#include <array>
#include <numeric>

#include "learn/auto/reservoir.h"
#include "learn/auto/stored.h"

namespace efda {

void Tree::FindCells(std::span<const Tree> trees, const Rows& row, std::span<std::uint32_t> cells) {
  // Until a tree's walk ends, its place in `cells` has its node.
  std::ranges::fill(cells, 0);
  thread_local Indices walking;
  walking.resize(trees.size());
  std::iota(walking.begin(), walking.end(), 0);

  for (std::span<std::size_t> left = walking; !left.empty();) {
    std::size_t kept = 0;
    for (const std::size_t i : left) {
      const auto& [cut, next] = trees[i].nodes_[cells[i]];
      if (cut.test == Cut::Test::kLeaf) {
        cells[i] = next;
        continue;
      }
      cells[i] = next + static_cast<std::uint32_t>(!cut.Holds(row, 0));
      left[kept++] = i;
    }
    left = left.first(kept);
  }
}

void Tree::Save(const std::string& prefix, Arrays& arrays) const {
  Matrix nodes(nodes_.size(), 4);
  for (std::size_t i = 0; const auto& [cut, next] : nodes_) {
    const std::array row{static_cast<double>(cut.test), static_cast<double>(cut.feature), cut.value,
                         static_cast<double>(next)};
    std::ranges::copy(row, nodes[i++].begin());
  }
  PutRows(prefix + "nodes", std::move(nodes), arrays);
  arrays.Put(prefix + "cells", cells_);
}

void Tree::Load(const std::string& prefix, const Shape& shape, Arrays& arrays) {
  const Matrix nodes = TakeRows(prefix + "nodes", 2 * Reservoir::kCapacity, 4, arrays);
  Require(nodes.rows() % 2 == 1);
  cells_ = arrays.TakeNonNegative(prefix + "cells", nodes.rows() / 2 + 1, shape.classes);

  nodes_.resize(nodes.rows());
  for (std::size_t i = 0; i < nodes.rows(); ++i) {
    auto& [cut, next] = nodes_[i];
    cut.test = static_cast<Cut::Test>(
        IndexBelow(static_cast<std::size_t>(Cut::Test::kLeaf) + 1, nodes[i][0]));
    const bool is_leaf = cut.test == Cut::Test::kLeaf;
    const std::size_t features = cut.test == Cut::Test::kLevel ? shape.categoricals : shape.numbers;
    cut.feature = static_cast<std::uint32_t>(IndexBelow(is_leaf ? 1 : features, nodes[i][1]));
    cut.value = nodes[i][2];
    next = static_cast<std::uint32_t>(
        IndexBelow(is_leaf ? cells_.rows() : nodes.rows() - 1, nodes[i][3]));
    Require(is_leaf || next > i);
  }
}

}  // namespace efda
