// The experts that follow the last few hundred rows: each class's recent mean, and the nearest of
// the rows themselves. They have a transform of their own, and measure distances by how rows
// scatter around the recent means. Every row counts the same, whatever its weight.
#pragma once

#include <vector>

#include "learn/auto/neighbours.h"
#include "learn/auto/transform.h"

namespace efda {

class Recents {
 public:
  enum Opinion : std::uint8_t { kMeans, kWindow, kWindowNarrow, kLatest, kOpinions };

  void Grow(std::size_t classes);

  // Adds to `scores`, which start at 0, a log posterior up to a constant for each opinion. Leaves
  // the row in `standard`, for Learn().
  void Score(const Rows& row, Matrix& standard, View<double> scores) const;
  void Learn(const Example& example, const Matrix& standard);

  // While it sleeps it only keeps the rows, and must be woken before it scores or learns again.
  void Keep(const Example& example);
  void Wake();

  void Unlearn(const Example& example);
  void Regroup(const Places& classes);

  void Save(const Shape& shape, Arrays& arrays) const;
  void Load(const Shape& shape, Arrays& arrays);

 private:
  void ScoreMeans(std::span<const double> standard, std::span<double> scores) const;
  void ScoreWindow(std::span<const double> standard, View<double> scores) const;

  void MoveMean(std::size_t k, std::span<const double> standard);

  // Puts the window's oldest row first.
  void Unroll();
  void Found();

  // These make the neighbours follow the window and the means.
  void MirrorMeans();
  void Mirror(Matrix whitener, ConstView standard);

  KeptRows window_;
  std::size_t next_ = 0;       // The place in it for the next row.
  std::size_t countdown_ = 1;  // To the next founding.
  Transform transform_;
  Matrix means_;                 // Classes x standard columns.
  std::vector<double> weights_;  // Behind each mean.

  Neighbours near_rows_;
  Neighbours near_means_;
};

}  // namespace efda
