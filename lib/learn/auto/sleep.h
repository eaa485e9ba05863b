// When experts that do not earn their time are left out: once verdicts against them have used up
// the credit of those for them. After a sleep they get a trial, and each that fails doubles the
// next.
#pragma once

#include <algorithm>

#include "numeric/archive.h"

namespace efda {

class Sleep {
 public:
  [[nodiscard]] bool is_asleep() const { return left_ > 0; }

  // False while they sleep, and in the trial after that.
  [[nodiscard]] bool is_earning() const { return length_ == 0; }

  // After each period of events. `earns` counts only if they were awake.
  void EndPeriod(bool earns) {
    if (is_asleep()) {
      --left_;
    } else if (earns) {
      length_ = 0;
      credit_ = std::min(credit_ + 2, kMostCredit);
    } else if (credit_ > 0) {
      --credit_;
    } else {
      left_ = length_ = std::clamp(2 * length_, kShortest, kLongest);
    }
  }

  void Store(const Archive& archive) { archive.Scalars("sleep", left_, length_, credit_); }

 private:
  static constexpr std::size_t kShortest = 8;
  static constexpr std::size_t kLongest = 32;
  static constexpr std::size_t kMostCredit = 8;

  std::size_t left_ = 0;  // In periods.
  std::size_t length_ = 0;
  std::size_t credit_ = 1;  // How many more verdicts against them they may have.
};

}  // namespace efda
