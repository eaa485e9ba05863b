#include "learn/auto/tree.h"

#include <array>
#include <cmath>

#include "learn/auto/reservoir.h"
#include "learn/auto/stored.h"

namespace efda {
namespace {

// For each feature, what each test compares with its node's value. Valid until the next call.
ConstView OperandsOf(const Rows& row) {
  thread_local Matrix storage;
  const View<double> operands = storage.Reuse(
      std::max({row.numbers.columns, row.levels.columns, std::size_t{1}}), Tree::kTests);

  for (std::size_t j = 0; const double number : row.numbers[0]) {
    operands[j][Tree::kBelow] = number;
    operands[j++][Tree::kBelowOrMissing] = std::isnan(number) ? -HUGE_VAL : number;
  }
  for (std::size_t j = 0; const std::int32_t level : row.levels[0]) {
    operands[j++][Tree::kLevel] = std::max(level, kNone);
  }
  operands[0][Tree::kLeaf] = -HUGE_VAL;
  return operands;
}

// Without a branch, since none could be predicted.
std::uint32_t After(const Tree::Node& node, const double* operands) {
  const double operand = operands[node.feature * Tree::kTests + node.test];
  const auto is_not_below = static_cast<std::uint32_t>(!(operand < node.value));
  const auto is_not_above = static_cast<std::uint32_t>(operand <= node.value);
  const auto is_level = static_cast<std::uint32_t>(node.test == Tree::kLevel);
  return node.next + (is_not_below ^ (is_not_above & is_level));
}

}  // namespace

void Tree::FindCells(std::span<const Tree> trees, const Rows& row, std::span<std::uint32_t> cells) {
  const double* operands = OperandsOf(row).data;

  // Until all the walks end, `cells` has their nodes.
  std::ranges::fill(cells, 0);
  for (std::uint32_t moved = 1; moved != 0;) {
    moved = 0;
    for (std::size_t i = 0; i < trees.size(); ++i) {
      const std::uint32_t next = After(trees[i].nodes_[cells[i]], operands);
      moved |= next ^ cells[i];
      cells[i] = next;
    }
  }

  for (std::size_t i = 0; i < trees.size(); ++i) {
    cells[i] = static_cast<std::uint32_t>(trees[i].nodes_[cells[i]].value);
  }
}

void Tree::Save(const std::string& prefix, Arrays& arrays) const {
  Matrix nodes(nodes_.size(), 4);
  for (std::size_t i = 0; const auto& [test, feature, next, value] : nodes_) {
    const std::array row{static_cast<double>(test), static_cast<double>(feature),
                         static_cast<double>(next), value};
    std::ranges::copy(row, nodes[i++].begin());
  }
  PutRows(prefix + "nodes", std::move(nodes), arrays);
  arrays.Put(prefix + "cells", cells_);
}

void Tree::Load(const std::string& prefix, const Shape& shape, Arrays& arrays) {
  const Matrix nodes = TakeRows(prefix + "nodes", 2 * Reservoir::kCapacity, 4, arrays);
  Require(nodes.rows() % 2 == 1);
  cells_ = arrays.TakeNonNegative(prefix + "cells", nodes.rows() / 2 + 1, shape.classes);

  const std::array<std::size_t, kTests> features{shape.numbers, shape.numbers, shape.categoricals,
                                                 1};
  nodes_.resize(nodes.rows());
  for (std::size_t i = 0; i < nodes.rows(); ++i) {
    auto& [test, feature, next, value] = nodes_[i];
    test = static_cast<Test>(IndexBelow(kTests, nodes[i][0]));
    feature = static_cast<std::uint16_t>(IndexBelow(features[test], nodes[i][1]));
    next = static_cast<std::uint32_t>(IndexBelow(nodes.rows(), nodes[i][2]));
    value = nodes[i][3];
    if (test == kLeaf) IndexBelow(cells_.rows(), value);
    Require(test == kLeaf ? next == i : next > i && next + 1 < nodes.rows());
  }
}

}  // namespace efda
