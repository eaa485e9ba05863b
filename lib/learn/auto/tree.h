// A partition of the features' space into cells, with each cell's weight of every class. The cuts
// are the best of a few random ones, as in extremely randomised trees (Geurts, Ernst and Wehenkel).
#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "learn/auto/dice.h"
#include "learn/auto/kept_rows.h"

namespace efda {

class Tree {
 public:
  struct Cut {
    enum class Test : std::uint8_t { kBelow, kBelowOrMissing, kMissing, kLevel, kLeaf };

    Test test = Test::kLeaf;
    std::uint32_t feature = 0;
    double value = 0;

    [[nodiscard]] bool Holds(const Rows& rows, std::size_t row) const {
      if (test == Test::kLevel) return std::max(rows.levels[row][feature], kNone) == value;
      const double number = rows.numbers[row][feature];
      return std::isnan(number) ? test != Test::kBelow : number < value;
    }
  };

  // A leaf has no test, and `next` is its cell. Otherwise rows go on to the node `next` if the test
  // holds, and if not, to the one after.
  struct Node {
    Cut cut;
    std::uint32_t next = 0;
  };

  // One empty cell.
  Tree() : nodes_(1), cells_(1, 0) {}
  Tree(std::vector<Node> nodes, Matrix cells)
      : nodes_(std::move(nodes)), cells_(std::move(cells)) {}

  [[nodiscard]] std::size_t CellOf(const Rows& row) const;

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
