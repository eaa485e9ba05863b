// A forest on how each number has just changed, and on the last label. It is for streams in the
// order of time, where a class is often about a rise or a fall, and not about a level. It needs no
// label to see a change, so it also serves when labels come late.
#pragma once

#include <optional>
#include <set>

#include "learn/auto/experts/forest.h"
#include "learn/auto/sample.h"

namespace efda {

class Trends {
 public:
  static constexpr std::size_t kOutputs = Forest::kOutputs;

  static constexpr std::size_t kMostNumbers = 64;

  static bool IsAffordable(const Shape& shape) {
    return shape.numbers <= kMostNumbers && shape.classes <= 16;
  }

  // Takes the next event's numbers, and returns what the forest goes by. `last` is the last known
  // label's class, of the event so many before this one.
  std::vector<float> Follow(std::span<const double> numbers, std::size_t last, double gap);

  // For what Follow() returned. Scores change only with the next refresh.
  void Learn(std::span<const float> changes, std::int32_t k, double position);
  void Refresh();

  // Keeps no value of the events at these positions.
  void Forget(const std::set<double>& positions);

  // As an Expert's. False if it has nothing to go by.
  bool Score(ConstBlock changes, Block scores);

  void Store(const Archive& archive, const Schema& schema);

  [[nodiscard]] std::size_t bytes() const { return HeapBytes(averages_, sample_, forest_); }

 private:
  Matrix averages_;  // Numbers x horizons. NaN before a number's first value.
  StratifiedSample sample_;
  std::optional<Forest> forest_;
  std::size_t followed_ = 0;  // Of the sample's rows, by the forest.
};

}  // namespace efda
