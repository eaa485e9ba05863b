// Reads a few chunks ahead on a thread of its own, so that parsing and learning take a core each.
#pragma once

#include <array>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

#include "input/event_reader.h"

namespace efda {

class ReadAhead {
 public:
  // Refills a chunk, and gives how much of the file is done with it; nothing at the end.
  using Step = std::function<std::optional<double>(Chunk&)>;

  // Destruction waits for the step under way, so a step must not wait for a pipe.
  explicit ReadAhead(Step step)
      : step_(std::move(step)), thread_([this](const std::stop_token& stop) { Run(stop); }) {}

  // As the step, including what it throws.
  bool Read(Chunk& chunk) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return taken_ < filled_; });

    Slot& slot = slots_[taken_ % slots_.size()];
    if (slot.failure) std::rethrow_exception(slot.failure);
    if (!slot.share) return false;

    std::swap(chunk, slot.chunk);
    share_ = *slot.share;
    ++taken_;
    changed_.notify_one();
    return true;
  }

  [[nodiscard]] double share() const { return share_; }

 private:
  struct Slot {
    Chunk chunk;
    std::optional<double> share;
    std::exception_ptr failure;
  };

  void Run(const std::stop_token& stop) {
    const auto has_room = [this] { return filled_ - taken_ < slots_.size(); };
    for (bool more = true; more;) {
      Slot& slot = slots_[filled_ % slots_.size()];
      try {
        slot.share = step_(slot.chunk);
      } catch (...) {
        slot.failure = std::current_exception();
      }
      more = slot.share && !slot.failure;

      std::unique_lock lock(mutex_);
      ++filled_;
      changed_.notify_one();
      more = more && changed_.wait(lock, stop, has_room);
    }
  }

  Step step_;
  double share_ = 0;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::array<Slot, 8> slots_;  // Those from `taken_` to `filled_` are the caller's.
  std::size_t taken_ = 0;
  std::size_t filled_ = 0;
  std::jthread thread_;
};

}  // namespace efda
