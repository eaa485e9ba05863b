// A partition of the features' space into cells, with each cell's weight of every class. The cuts
// are the best of a few random ones, as in extremely randomised trees (Geurts, Ernst and Wehenkel).
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "learn/auto/dice.h"
#include "learn/auto/kept_rows.h"

namespace efda {

class Tree {
 public:
  // What a node asks of its feature. A leaf's test always holds.
  enum Test : std::uint8_t { kBelow, kBelowOrMissing, kLevel, kLeaf, kTests };

  // Rows go on to the node `next` if the test holds, and if not, to the one after. A leaf leads to
  // itself, and its value is its cell.
  struct Node {
    Test test = kLeaf;
    std::uint16_t feature = 0;
    std::uint32_t next = 0;
    double value = 0;
  };

  // One empty cell.
  explicit Tree(std::size_t classes = 0) : nodes_(1), cells_(1, classes) {}
  Tree(std::vector<Node> nodes, Matrix cells)
      : nodes_(std::move(nodes)), cells_(std::move(cells)) {}

  // The row's cell in each tree. All take a step in turn, so that their waits for memory overlap.
  static void FindCells(std::span<const Tree> trees, const Rows& row,
                        std::span<std::uint32_t> cells);

  // Cells x classes.
  [[nodiscard]] const Matrix& cells() const { return cells_; }
  [[nodiscard]] Matrix& cells() { return cells_; }

  void Save(const std::string& prefix, Arrays& arrays) const;
  void Load(const std::string& prefix, const Shape& shape, Arrays& arrays);

 private:
  std::vector<Node> nodes_;
  Matrix cells_;
};

// Each class's rows count `factors` times their weight. A cell starts with a little weight that is
// spread as in the larger cells around it.
Tree GrowTree(const KeptRows& sample, std::span<const double> factors, Dice dice);

}  // namespace efda
