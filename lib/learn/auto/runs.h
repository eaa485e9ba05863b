// Tells the labels that say something about steady experts from those that only follow the order of
// a file, such as one that is sorted by class.
#pragma once

#include <array>
#include <vector>

#include "learn/auto/stored.h"
#include "learn/milestones.h"

namespace efda {

class Runs {
 public:
  void Grow(std::size_t classes) { starts_.resize(classes); }

  // Takes the next label, and the classes' weights. False within a class's first run, and within a
  // run that is too long for chance.
  bool IsTelling(std::size_t k, std::span<const double> weights) {
    if (state_[0] != static_cast<double>(k) || starts_[k] == 0)
      starts_[k] = std::min(starts_[k] + 1, 2.0);
    const bool is_long = IsInALongRun(state_, weights, static_cast<std::int32_t>(k));
    if (!std::isfinite(state_[1])) state_[1] = 0;  // The class had no weight.
    return starts_[k] > 1 && !is_long;
  }

  void Save(Arrays& arrays) const {
    arrays.Put("runs/state", RowOf(state_));
    arrays.Put("runs/starts", RowOf(starts_));
  }

  void Load(Arrays& arrays) {
    std::ranges::copy(arrays.Take("runs/state", 1, state_.size())[0], state_.begin());
    starts_ = TakeWeights("runs/starts", starts_.size(), arrays);
  }

 private:
  std::array<double, 2> state_{};
  std::vector<double> starts_;  // For each class: how many runs it has had, up to 2.
};

}  // namespace efda
