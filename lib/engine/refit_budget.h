// The time that a model may spend on refreshes for unlabelled events, beyond its schedule. It runs
// short only while labels are streaming in between them.
#pragma once

#include <algorithm>
#include <chrono>

#include "engine/timeline.h"
#include "learn/learner.h"

namespace efda {

class RefitBudget {
 public:
  // For a batch of `events` that arrives at `now`.
  void Earn(Time now, std::size_t events, const Cost& cost) {
    const double most = std::max(kBurstNs, 2 * cost.exact_fit_ns);
    const auto elapsed_ns = std::max(static_cast<double>((now - last_batch_).count()), 0.0);
    const double earned = kShare * (elapsed_ns + static_cast<double>(events) * cost.event_ns);

    spent_ns_ = abs(now - last_label_) >= kQuiet ? 0 : std::max(spent_ns_ - earned, 0.0);
    spendable_ns_ = most - cost.exact_fit_ns;
    last_batch_ = now;
  }

  void NoteLabels(Time now) { last_label_ = now; }

  [[nodiscard]] bool Affords() const { return spent_ns_ <= spendable_ns_; }

  void Spend(const Cost& cost) { spent_ns_ += cost.exact_fit_ns; }

 private:
  static constexpr double kShare = 0.05;
  static constexpr double kBurstNs = 20e6;
  static constexpr Time kQuiet = std::chrono::milliseconds(50);

  double spent_ns_ = 0;
  double spendable_ns_ = 0;
  Time last_batch_{};
  Time last_label_{};
};

}  // namespace efda
