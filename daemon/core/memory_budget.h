// Keeps the process's resident memory within a budget. It goes by what the kernel reports, so
// nothing escapes it. As memory runs short, it has the hosts that were used longest ago unload
// their models; then it holds back work that would load one, or that needs much; and then it has
// the largest give up what they can.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace efda::daemon {

// Safe for any threads.
class MemoryBudget {
 public:
  using Steady = std::chrono::steady_clock;

  // Such a budget has no thread.
  static constexpr std::size_t kUnlimited = std::size_t{1} << 60;

  // A host, for as long as it has a model in memory.
  struct Holder {
    std::atomic<std::size_t> bytes = 0;
    std::atomic<Steady::time_point> last_use;
    std::atomic<bool> is_asked = false;  // The host clears it once it has done what it could.
    std::function<void(bool is_in_use)> release;
  };

  // `on_overrun` is the last resort. It is called on another thread.
  MemoryBudget(std::size_t bytes, std::function<void()> on_overrun);

  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] static std::size_t ResidentBytes();

  void Add(const std::shared_ptr<Holder>& holder);

  // What a job takes: for the models that it loads, and for as long as it runs.
  struct Need {
    std::size_t loading = 0;
    std::size_t working = 0;
  };

  // The first fails if there is no room for that, and the second calls back once there is. Each
  // reservation ends with a call of Finish().
  bool TryReserve(Need need);
  void WhenReserved(Need need, std::function<void()> callback);
  void Finish(Need need);

  // Lets all that waits go on, now and from now on.
  void Open();

  // No callback runs after this.
  void Stop() { thread_ = {}; }

 private:
  struct Waiter {
    Need need;
    std::function<void()> callback;
  };

  [[nodiscard]] std::size_t Share(double share) const;
  [[nodiscard]] bool Fits(Need need) const;
  void Run(const std::stop_token& stop);
  void Reclaim(std::size_t excess, bool is_urgent);
  void Admit();

  const std::size_t bytes_;
  std::function<void()> on_overrun_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<std::weak_ptr<Holder>> holders_;
  std::deque<Waiter> waiters_;
  Steady::time_point last_admission_;
  std::size_t used_ = 0;      // At the last look.
  std::size_t loaded_ = 0;    // Since.
  std::size_t reserved_ = 0;  // By the jobs that are running.
  bool is_open_ = false;

  std::jthread thread_;  // Last, so that it ends before what it uses.
};

}  // namespace efda::daemon
