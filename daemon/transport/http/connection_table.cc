#include "daemon/transport/http/connection_table.h"

#include <sys/socket.h>

#include <algorithm>
#include <utility>

#include "base/limits.h"

namespace efda::daemon::http {
namespace {

// Each connection may always hold so much, and has about as much again in buffers.
constexpr std::size_t kSmallBodyBytes = 32'768;

}  // namespace

ConnectionTable::ConnectionTable(std::size_t memory_bytes)
    : most_connections_(std::min<std::size_t>(memory_bytes / (16 * kSmallBodyBytes), 4096)),
      most_body_bytes_(std::min(memory_bytes / 64, 16 * limits::kMebibyte)),
      most_bytes_(memory_bytes / 16) {}

void ConnectionTable::Shut(Entry& entry) {
  if (std::exchange(entry.is_shut, true)) return;
  shutdown(entry.descriptor, SHUT_RDWR);
  --open_;
}

ConnectionTable::Place ConnectionTable::Add(int descriptor, std::chrono::seconds time) {
  const std::scoped_lock lock(mutex_);
  const auto place = entries_.emplace(entries_.end());
  place->descriptor = descriptor;
  place->Allow(time);
  if (++open_ <= most_connections_) return place;

  Shut(*std::ranges::min_element(entries_, {}, [](const Entry& entry) {
    return std::pair(entry.is_shut || entry.awaits_answer, entry.since.load());
  }));
  return place;
}

void ConnectionTable::Remove(Place place) {
  Hold(*place, 0);
  const std::scoped_lock lock(mutex_);
  if (!place->is_shut) --open_;
  entries_.erase(place);
}

bool ConnectionTable::Hold(Entry& entry, std::size_t bytes) {
  const std::size_t counted = bytes > kSmallBodyBytes ? bytes : 0;
  if (counted == entry.bytes && counted == 0) return true;
  return (bytes_ += counted - std::exchange(entry.bytes, counted)) <= most_bytes_;
}

// One that is reading gets a moment more, to tell its client.
void ConnectionTable::EndLate() {
  const std::scoped_lock lock(mutex_);
  const Steady::time_point now = Steady::now();
  for (Entry& entry : entries_) {
    if (entry.deadline.load() > now) continue;
    entry.is_late.exchange(true) ? Shut(entry) : void(shutdown(entry.descriptor, SHUT_RD));
  }
}

}  // namespace efda::daemon::http
