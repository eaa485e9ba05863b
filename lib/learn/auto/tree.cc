#include "learn/auto/tree.h"

#include <array>

#include "learn/auto/reservoir.h"
#include "learn/auto/stored.h"

namespace efda {

std::size_t Tree::CellOf(const Rows& row) const {
  const Node* node = nodes_.data();
  while (node->cut.test != Cut::Test::kLeaf) {
    node = &nodes_[node->next + (node->cut.Holds(row, 0) ? 0 : 1)];
  }
  return node->next;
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
