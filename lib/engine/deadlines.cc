#include "engine/deadlines.h"

namespace efda {
namespace {

// An event waits for those that came more than so many before it.
constexpr std::size_t kMostQueued = std::size_t{1} << 22;

}  // namespace

// Events are queued for as long as a later one could be overdue.
std::optional<Event> Deadlines::NextOverdue(const EventLog& log, const Cutoff& cutoff) {
  const std::array cutoffs{cutoff.received, cutoff.own};
  while (true) {
    for (std::size_t i = 0; i < queues_.size(); ++i) {
      for (Queue& queue = queues_.at(i); !queue.empty() && queue.top().first <= cutoffs.at(i);) {
        std::uint64_t serial = queue.top().second;
        queue.pop();
        if (std::optional<Event> event = log.FirstPending(serial, /*end=*/serial + 1)) return event;
      }
    }

    const double latest_cutoff = cutoffs.at(last_.has_own_time() ? 1 : 0);
    const std::size_t queued = queues_[0].size() + queues_[1].size();
    if ((queued > 0 && last_.stamp.time - log.state().lateness > latest_cutoff) ||
        queued == kMostQueued) {
      return std::nullopt;
    }

    std::optional<Event> event = log.FirstPending(next_serial_, log.state().next_serial);
    if (!event) return std::nullopt;
    last_ = {.received = event->received, .stamp = event->stamp};
    if (event->weight > 0) {
      queues_.at(event->has_own_time() ? 1 : 0).emplace(event->stamp.time, event->serial);
    }
  }
}

}  // namespace efda
