// Bounds what has been read from sockets and still waits in a lane.
#pragma once

#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

#include "base/limits.h"

namespace efda::daemon {

class Backlog {
 public:
  // About what a job takes, beside its messages.
  static constexpr std::size_t kJobBytes = 1024;

  void Add(std::size_t bytes) { bytes_ += bytes; }

  void Remove(std::size_t bytes) {
    bytes_ -= bytes;
    if (is_full()) return;
    for (const auto& callback : std::exchange(waiting_, {})) callback();
  }

  [[nodiscard]] bool is_full() const { return bytes_ >= kMostBytes; }
  void WhenRoom(std::function<void()> callback) { waiting_.push_back(std::move(callback)); }

 private:
  // Several senders can have all their credit under way, and leave room for the others.
  static constexpr std::size_t kMostBytes = 64 * limits::kMebibyte;

  std::size_t bytes_ = 0;
  std::vector<std::function<void()>> waiting_;
};

}  // namespace efda::daemon
