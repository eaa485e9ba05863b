// What all connections may take together: how many there are, the bytes that they hold, and their
// time. It ends one by shutting its socket down, so a connection needs no timer and no strand.
#pragma once

#include <atomic>
#include <chrono>
#include <list>
#include <mutex>

namespace efda::daemon::http {

// Safe for any threads.
class ConnectionTable {
 public:
  using Steady = std::chrono::steady_clock;

  struct Entry {
    void Allow(std::chrono::seconds time, bool is_for_answer = false) {
      since = Steady::now();
      deadline = since.load() + time;
      awaits_answer = is_for_answer;
    }

    int descriptor = -1;
    std::atomic<Steady::time_point> since;
    std::atomic<Steady::time_point> deadline;
    std::atomic<bool> awaits_answer = false;
    std::atomic<bool> is_late = false;  // It can only write now.
    bool is_shut = false;
    std::size_t bytes = 0;
  };
  using Place = std::list<Entry>::iterator;

  explicit ConnectionTable(std::size_t memory_bytes);

  // If it is full, the one that has waited longest for its client gives way: so stalled clients
  // cannot keep others out. A place must be removed before its descriptor is closed.
  Place Add(int descriptor, std::chrono::seconds time);
  void Remove(Place place);

  // Notes how much a connection holds now. False if that is much, and all together hold too much.
  bool Hold(Entry& entry, std::size_t bytes);

  void EndLate();

  [[nodiscard]] std::size_t most_body_bytes() const { return most_body_bytes_; }

 private:
  void Shut(Entry& entry);

  const std::size_t most_connections_;
  const std::size_t most_body_bytes_;
  const std::size_t most_bytes_;
  std::atomic<std::size_t> bytes_ = 0;

  std::mutex mutex_;
  std::list<Entry> entries_;
  std::size_t open_ = 0;
};

}  // namespace efda::daemon::http
