// What the last labels alone say of the next one.
#pragma once

#include <cstdint>
#include <vector>

#include "numeric/arrays.h"

namespace efda {

class Habits {
 public:
  enum Opinion : std::uint8_t {
    kSuccessions,  // Which class follows the last one.
    kDurations,    // Whether a run of one class goes on, at the length that it has.
    kShares,       // Of the classes, among the last few labels.
    kOpinions,
  };

  void Grow(std::size_t classes);

  // Writes a log posterior, up to a constant, for each opinion.
  void Score(View<double> scores) const;
  void Learn(std::size_t k);

  // Whether labels repeat more often than chance explains.
  [[nodiscard]] bool Persist() const;

  void Save(Arrays& arrays) const;
  void Load(Arrays& arrays);

 private:
  static constexpr std::size_t kLongestRun = 64;

  Matrix successions_;  // From each class to each, fading with every label that follows the first.
  std::vector<double> recent_;
  std::vector<double> usual_;
  double repeats_ = 0;                // Faded as `usual_` is.
  Matrix durations_{kLongestRun, 2};  // For each length of run: how often it ended, and went on.
  std::size_t last_ = 0;
  std::size_t run_ = 0;  // Its length less 1.
};

}  // namespace efda
