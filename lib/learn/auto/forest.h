// Class counts in the cells of several trees, for features that interact. Every row is counted at
// once, and the trees take turns to be grown anew from a reservoir as that changes.
#pragma once

#include <array>

#include "learn/auto/reservoir.h"
#include "learn/auto/tree.h"

namespace efda {

class Forest {
 public:
  static constexpr std::size_t kOpinions = 2;
  static constexpr std::size_t kTrees = 16;

  // Where one row lies in each tree. Valid until the next Tend() or Fell().
  using Cells = std::array<std::uint32_t, kTrees>;

  void Grow(std::size_t classes);

  // The row has every feature that the reservoir has had.
  [[nodiscard]] Cells CellsOf(const Rows& row) const;

  // As an Expert's.
  void Score(const Cells& cells, View<double> scores) const;

  // A negative weight takes a row back.
  void Count(const Cells& cells, std::size_t k, double weight);

  // Grows the trees whose turn has come.
  void Tend(const Reservoir& reservoir);

  // Leaves empty trees, which the next Tend() grows all at once.
  void Fell();

  void Scale(double factor);
  void Regroup(const Places& classes);
  void Save(Arrays& arrays) const;
  void Load(const Shape& shape, Arrays& arrays);

 private:
  std::array<Tree, kTrees> trees_;
  std::size_t grown_ = 0;  // How many trees ever.
  double due_ = 0;         // The reservoir's count of admitted rows at which the next one is.
};

}  // namespace efda
