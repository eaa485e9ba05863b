// What the last labels alone say of the next one, in the order of their events.
#pragma once

#include <vector>

#include "numeric/archive.h"
#include "numeric/blocks.h"
#include "numeric/heap_bytes.h"

namespace efda {

class LabelChain {
 public:
  enum Output : std::uint8_t {
    kTransitions,  // Which class follows the last one.
    kDurations,    // Whether a run of one class goes on, at the length that it has.
    kShares,       // Of the classes, among the last thousand labels.
    kOutputs,
  };

  void Grow(std::size_t classes);

  // Every label is counted, which is cheap. It is followed, before that, only while it is scored.
  void Follow(std::size_t k);
  void Count(std::size_t k);

  // Ages the counts by the labels since the last call.
  void Fade();

  // For each output in turn, writes one event's posterior, up to a factor.
  void Score(std::span<const float> priors, Block scores, std::size_t event) const;

  // In standard deviations: how much more often labels repeat than by chance; and how far the
  // recent shares are from these.
  [[nodiscard]] double Persistence() const;
  [[nodiscard]] double Departure(std::span<const double> priors) const;

  // From 0 to 1: how often the label changes, against how often it would by chance.
  [[nodiscard]] double Independence() const;

  [[nodiscard]] std::size_t last() const { return last_; }

  void Store(const Archive& archive, std::size_t classes);

  [[nodiscard]] std::size_t bytes() const { return HeapBytes(transitions_, durations_, recent_); }

 private:
  static constexpr std::size_t kLongestRun = 64;

  // Both are empty until a label is followed.
  Matrix transitions_;  // From each class to each.
  Matrix durations_;    // For each length of run: how often it ended, and went on.

  std::vector<double> recent_;
  double repeats_ = 0;  // Faded as `recent_` is.
  std::size_t unfaded_ = 0;
  std::size_t last_ = 0;
  std::size_t run_ = 0;  // Its length less 1.
};

}  // namespace efda
