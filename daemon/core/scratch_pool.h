// Scratch objects that are lent to one job at a time. The latest is lent first, so few are in use,
// and those are in the cache.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

namespace efda::daemon {

template <typename T>
class ScratchPool {
 public:
  // One that is not given back is just gone, as it should be if it has grown large.
  std::unique_ptr<T> Take() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return std::make_unique<T>();
    std::unique_ptr<T> scratch = std::move(idle_.back());
    idle_.pop_back();
    return scratch;
  }

  void GiveBack(std::unique_ptr<T> scratch) {
    const std::scoped_lock lock(mutex_);
    if (idle_.size() < kMostIdle) idle_.push_back(std::move(scratch));
  }

 private:
  static constexpr std::size_t kMostIdle = 4;

  std::mutex mutex_;
  std::vector<std::unique_ptr<T>> idle_;
};

}  // namespace efda::daemon
