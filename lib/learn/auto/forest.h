// Class counts in the cells of several trees, for features that interact. Every row is counted at
// once, and the trees take turns to be grown anew from a reservoir as that changes.
#pragma once

#include <vector>

#include "learn/auto/reservoir.h"
#include "learn/auto/tree.h"

namespace efda {

class Forest {
 public:
  static constexpr std::size_t kOpinions = 2;

  Forest();

  void Grow(std::size_t classes);

  // As an Expert's. The row has every feature that the reservoir has had.
  void Score(const Rows& row, View<double> scores) const;

  // A negative weight takes a row back.
  void Count(const Example& example);

  // Grows the trees whose turn has come.
  void Tend(const Reservoir& reservoir);

  void Scale(double factor);
  void Regroup(const Places& classes);
  void Save(Arrays& arrays) const;
  void Load(const Shape& shape, Arrays& arrays);

 private:
  std::vector<Tree> trees_;
  std::size_t grown_ = 0;  // How many trees ever.
  double due_ = 0;         // The reservoir's count of admitted rows at which the next one is.
};

}  // namespace efda
