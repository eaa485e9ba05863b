// A forest on how each number has just changed, and on the last label. It is for streams in the
// order of time, where a class is often about a rise or a fall, and not about a level.
#pragma once

#include "learn/auto/forest.h"

namespace efda {

class Trends {
 public:
  static constexpr std::size_t kOpinions = Forest::kOpinions;

  static bool IsAffordable(const Shape& shape) {
    return shape.numbers <= 64 && shape.classes <= 16;
  }

  void Grow(std::size_t numbers, std::size_t classes);

  // As an Expert's. Returns where the row lies, for Learn().
  Forest::Cells Score(const Rows& row, View<double> scores) const;

  // Every example is followed. Before that, it may be kept for the trees to be grown from, and
  // then learned.
  void Keep(const Example& example);
  void Learn(const Forest::Cells& cells, std::size_t k);
  void Follow(const Example& example);

  // Drops the trees. The next Learn() grows them all from the rows that were kept.
  void Sleep() { forest_.Fell(); }

  void Save(Arrays& arrays) const;
  void Load(Arrays& arrays);

 private:
  // Valid until the next call.
  [[nodiscard]] Rows ChangesOf(const Rows& row) const;
  [[nodiscard]] Shape shape() const;

  Matrix averages_;  // Numbers x horizons. NaN before a number's first value.
  std::int32_t last_class_ = kNone;
  Reservoir reservoir_;
  Forest forest_;
};

}  // namespace efda
