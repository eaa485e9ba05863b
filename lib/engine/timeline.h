// A model's sense of when its events happened. The engine reads no clock: the present is an
// argument.
#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>

#include "numeric/arrays.h"

namespace efda {

// Since the Unix epoch.
using Time = std::chrono::nanoseconds;

inline double Seconds(Time time) { return std::chrono::duration<double>(time).count(); }

struct Timeline {
  // What is wrong with an event's own time, if anything. One that is far ahead would age the model
  // away. `half_life` is in seconds, and infinite if the model does not forget by time.
  [[nodiscard]] std::optional<std::string> Fault(double time, double now, double half_life) const;

  // For an event that has a label or an id.
  void Note(double time, bool is_own) {
    latest = std::max(latest, time);
    if (is_own) latest_own = std::max(latest_own, time);
  }

  void Save(Arrays& arrays) const;
  void Load(Arrays& arrays);

  double position = 0;        // How many events have had a label or an id.
  double latest = -1e12;      // The latest time of any of them.
  double latest_own = -1e12;  // Of those that came with one.
};

}  // namespace efda
