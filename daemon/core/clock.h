// The daemon's time. It runs with the time since the machine started, and follows the wall clock
// only in small steps, or once a jump has held for ten minutes. So a clock that is wrong for a
// moment neither evicts events nor ages a model away, even if the daemon restarts meanwhile.
#pragma once

#include <atomic>
#include <optional>
#include <string>

#include "efda/v1/stored.pb.h"
#include "engine/timeline.h"

namespace efda::daemon {

class Clock {
 public:
  // What the machine says.
  struct Reading {
    static Reading Now();

    Time wall;
    Time since_boot;
    std::string boot_id;
  };

  // `stored` is empty at the first start.
  Clock(const v1::StoredClock& stored, const Reading& reading);

  // From any thread.
  [[nodiscard]] Time Now() const;
  [[nodiscard]] Time At(Time since_boot) const { return boot_time_.load() + since_boot; }

  // About once a second, from one thread at a time. Returns what is to be stored, if anything.
  std::optional<v1::StoredClock> Follow(const Reading& reading);

 private:
  struct Jump {
    Time boot_time;  // By the wall clock.
    Time since_boot;
  };

  std::atomic<Time> boot_time_;
  std::optional<Jump> jump_;
  v1::StoredClock stored_;
};

}  // namespace efda::daemon
