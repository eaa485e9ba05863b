// When a model's parameters are refreshed. The schedule depends on the labelled events alone: every
// event at first, then at growing intervals, and sooner for a class that is new or growing fast.
#pragma once

#include <cstdint>
#include <vector>

#include "learn/classifier.h"

namespace efda {

class Schedule {
 public:
  // Counts one labelled event of class k. True if a refresh is due after it.
  bool Count(std::size_t k) {
    const bool class_is_due = k >= class_countdowns_.size() || --class_countdowns_[k] <= 0;
    if (class_is_due) countdown_ = std::min(countdown_, shortest_);
    return ++counted_ >= countdown_;
  }

  // Starts the next interval.
  void Restart(const Classifier& classifier, const Cost& cost);

 private:
  std::int64_t counted_ = 0;
  std::int64_t countdown_ = 1;
  std::int64_t shortest_ = 1;
  std::vector<std::int64_t> class_countdowns_;
};

}  // namespace efda
