// Tells a source that is written in another format from one with a stray bad message.
#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <string>

#include "base/error.h"

namespace efda::daemon {

// Safe for any threads.
class SourceHealth {
 public:
  using Steady = std::chrono::steady_clock;

  void NoteDecoded() {
    if (!has_decoded_) has_decoded_ = true;
    if (undecodable_ > 0) undecodable_ = 0;
  }

  void NoteUndecodable(const Error& error) {
    const std::scoped_lock lock(mutex_);
    ++undecodable_;
    cause_ = error.what();
    latest_ = Steady::now();
  }

  // Messages since the last that was decoded.
  [[nodiscard]] std::size_t undecodable() const { return undecodable_; }

  // Empty unless no message, or none of the last hundred, could be decoded. It also lapses once the
  // source has been silent for so long.
  [[nodiscard]] std::string Fault(Steady::duration life = Steady::duration::max()) const {
    constexpr std::size_t kMany = 100;
    const std::scoped_lock lock(mutex_);
    const std::size_t count = undecodable_;
    if (count < (has_decoded_ ? kMany : 1) || Steady::now() - latest_ > life) return {};
    return fmt::format("nothing can be decoded ({} in a row): {}", count, cause_);
  }

 private:
  std::atomic<bool> has_decoded_ = false;
  std::atomic<std::size_t> undecodable_ = 0;
  mutable std::mutex mutex_;
  std::string cause_;
  Steady::time_point latest_;
};

}  // namespace efda::daemon
