// The loop of each of the group's threads: after a fault it waits, and starts from scratch.
#pragma once

#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <stop_token>

namespace efda::daemon {

// Calls `attempt()` until a stop is requested, and `on_fault(exception)` for what that throws. The
// wait grows while attempts fail early.
template <typename Attempt, typename OnFault>
void Persist(const std::stop_token& stop, Attempt attempt, OnFault on_fault) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kShortest{500};
  constexpr std::chrono::milliseconds kLongest{4000};

  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any sleeper;
  for (auto wait = kShortest; !stop.stop_requested(); wait = std::min(2 * wait, kLongest)) {
    const Clock::time_point start = Clock::now();
    try {
      attempt();
    } catch (const std::exception& fault) {
      on_fault(fault);
    }

    if (Clock::now() - start > kLongest) wait = kShortest;
    sleeper.wait_for(lock, stop, wait, [] { return false; });
  }
}

}  // namespace efda::daemon
