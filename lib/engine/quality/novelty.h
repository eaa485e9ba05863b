// Turns a row's deviance from its most probable class into the share of events that lie at least as
// far out. Real rows have heavier tails than any model, so the share is that among labelled events,
// each measured before it was learned. Chi-squared's tail fills in where those are few.
#pragma once

#include <cstdint>

#include "learn/learner.h"

namespace efda {

class NoveltyScale {
 public:
  // Counts a labelled event. True if it is one to measure, and Add().
  bool IsDue() { return countdown_ == 0 || --countdown_ == 0; }

  // Measuring costs a product with the precision, so a model of this shape and cost measures all of
  // its first events, and then fewer and fewer.
  void Add(const Deviance& deviance, const Shape& shape, const Cost& cost);

  // NaN for a row that has nothing to measure.
  [[nodiscard]] double Tail(const Deviance& deviance) const;

  [[nodiscard]] bool empty() const { return samples_ == 0; }

  void Save(Arrays& arrays) const;
  void Load(Arrays& arrays);

 private:
  static constexpr std::size_t kBins = 256;

  Matrix bins_{1, kBins};  // The latest sample has a weight of 1, and older ones less.
  std::size_t samples_ = 0;
  std::size_t events_ = 0;
  std::size_t countdown_ = 0;
};

}  // namespace efda
