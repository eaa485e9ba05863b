// Finds the pending events whose label is overdue. It follows the log, so it stores nothing.
#pragma once

#include <array>
#include <optional>
#include <queue>

#include "engine/log/event_log.h"

namespace efda {

class Deadlines {
 public:
  // An event is overdue at or before one of these: by its own time, or else by when it was
  // received.
  struct Cutoff {
    double own = 0;
    double received = 0;
  };

  // Gives each event once. One that cannot be read is left until the next start.
  std::optional<Event> NextOverdue(const EventLog& log, const Cutoff& cutoff);

  // Of the events without a time of their own that NextOverdue() has passed over.
  [[nodiscard]] double earliest_received() const {
    return queues_[0].empty() ? HUGE_VAL : queues_[0].top().first;
  }

  [[nodiscard]] std::size_t bytes() const {
    return sizeof(Entry) * (queues_[0].size() + queues_[1].size());
  }

 private:
  using Entry = std::pair<double, std::uint64_t>;  // A time and a serial number.
  using Queue = std::priority_queue<Entry, std::vector<Entry>, std::greater<>>;

  std::array<Queue, 2> queues_;  // By whether the time is the event's own.
  std::uint64_t next_serial_ = 0;
  Event last_{.stamp = {.time = -HUGE_VAL}};  // Only its times.
};

}  // namespace efda
