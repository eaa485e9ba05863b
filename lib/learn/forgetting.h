// How an event's weight falls with its age: it halves with every half-life between the event and
// the latest one that was learned.
#pragma once

#include <cmath>

#include "base/options.h"
#include "feature/rows.h"

namespace efda {

inline Stamp Later(const Stamp& a, const Stamp& b) {
  return {std::max(a.position, b.position), std::max(a.time, b.time)};
}

struct HalfLife {
  double length = HUGE_VAL;
  bool in_seconds = false;  // Otherwise in events.

  [[nodiscard]] bool forgets() const { return std::isfinite(length); }
  [[nodiscard]] double Of(const Stamp& stamp) const {
    return in_seconds ? stamp.time : stamp.position;
  }

  // What is left of a weight at a later moment.
  [[nodiscard]] double Decay(double from, double to) const {
    return forgets() ? std::exp2(std::max((from - to) / length, -330.0)) : 1;
  }
  [[nodiscard]] double Decay(const Stamp& from, const Stamp& to) const {
    return Decay(Of(from), Of(to));
  }

  bool operator==(const HalfLife&) const = default;
};

struct Forgetting {
  Forgetting() = default;

  // Takes half_life and prior_half_life.
  explicit Forgetting(Options& options);

  [[nodiscard]] bool any() const { return statistics.forgets() || priors.forgets(); }

  // The shortest half-life that is a time; infinite if neither is.
  [[nodiscard]] double Seconds() const;

  HalfLife statistics;
  HalfLife priors;
};

}  // namespace efda
