#include "daemon/core/memory_budget.h"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "base/file.h"

namespace efda::daemon {
namespace {

using namespace std::chrono_literals;

// Shares of the budget. The rest is for what comes between two looks, and for the copy of a model
// that is being stored.
constexpr double kAfterUnloading = 0.65;
constexpr double kUnloadsIdle = 0.72;
constexpr double kLoads = 0.82;
constexpr double kUrgent = 0.86;
constexpr double kOverrun = 0.95;

// Work that has waited so long makes it urgent, or goes on regardless.
constexpr auto kUrgentWait = 200ms;
constexpr auto kLongestWait = 5s;

// The fastest that memory grows, and how slowly a model must be taken to load for unloading to pay.
constexpr double kGrowthBytesPerSecond = 4e9;
constexpr double kReloadBytesPerSecond = 20e6;

std::chrono::nanoseconds TimeFor(std::size_t bytes, double bytes_per_second) {
  return std::chrono::nanoseconds(
      static_cast<std::int64_t>(1e9 * static_cast<double>(bytes) / bytes_per_second));
}

}  // namespace

MemoryBudget::MemoryBudget(std::size_t bytes, std::function<void()> on_overrun)
    : bytes_(bytes), on_overrun_(std::move(on_overrun)) {
  if (bytes < kUnlimited) thread_ = std::jthread([this](const auto& stop) { Run(stop); });
}

std::size_t MemoryBudget::Share(double share) const {
  return static_cast<std::size_t>(share * static_cast<double>(bytes_));
}

// The second number of the file, in pages.
std::size_t MemoryBudget::ResidentBytes() {
  static const File kFile("/proc/self/statm", O_RDONLY);
  std::array<char, 128> text{};
  if (pread(kFile.descriptor(), text.data(), text.size(), 0) <= 0) return 0;

  std::size_t pages = 0;
  std::from_chars(std::ranges::find(text, ' ') + 1, text.end(), pages);
  return pages * static_cast<std::size_t>(getpagesize());
}

void MemoryBudget::Add(const std::shared_ptr<Holder>& holder) {
  const std::scoped_lock lock(mutex_);
  if (holders_.size() == holders_.capacity()) {
    std::erase_if(holders_, [](const auto& other) { return other.expired(); });
  }
  holders_.push_back(holder);
}

// A job that loads nothing may always run alone.
bool MemoryBudget::Fits(Need need) const {
  return is_open_ || need.loading + reserved_ == 0 ||
         used_ + loaded_ + reserved_ + need.loading + need.working <= Share(kLoads);
}

bool MemoryBudget::TryReserve(Need need) {
  const std::scoped_lock lock(mutex_);
  if (!waiters_.empty() || !Fits(need)) return false;
  reserved_ += need.loading + need.working;
  return true;
}

void MemoryBudget::WhenReserved(Need need, std::function<void()> callback) {
  const std::scoped_lock lock(mutex_);
  if (waiters_.empty()) last_admission_ = Steady::now();
  waiters_.push_back({need, std::move(callback)});
  changed_.notify_one();
}

void MemoryBudget::Finish(Need need) {
  const std::scoped_lock lock(mutex_);
  reserved_ -= need.loading + need.working;
  loaded_ += need.loading;
}

void MemoryBudget::Open() {
  const std::scoped_lock lock(mutex_);
  is_open_ = true;
}

// What hosts have been asked for already counts as given.
void MemoryBudget::Reclaim(std::size_t excess, bool is_urgent) {
  struct Candidate {
    std::shared_ptr<Holder> holder;
    std::size_t bytes;
    Steady::duration idle;
  };
  std::vector<Candidate> candidates;
  {
    const std::scoped_lock lock(mutex_);
    const Steady::time_point now = Steady::now();
    for (const std::weak_ptr<Holder>& entry : holders_) {
      const std::shared_ptr<Holder> holder = entry.lock();
      if (!holder) continue;
      if (holder->is_asked) {
        excess -= std::min<std::size_t>(excess, holder->bytes);
      } else {
        candidates.push_back({holder, holder->bytes, now - holder->last_use.load()});
      }
    }
  }

  const auto ask = [&](const Candidate& candidate, bool is_in_use) {
    if (excess == 0 || candidate.holder->is_asked.exchange(true)) return;
    candidate.holder->release(is_in_use);
    excess -= std::min(excess, candidate.bytes);
  };
  std::ranges::sort(candidates, std::greater(), &Candidate::idle);
  for (const Candidate& candidate : candidates) {
    if (candidate.idle > 100ms + TimeFor(candidate.bytes, kReloadBytesPerSecond))
      ask(candidate, false);
  }
  if (!is_urgent) return;

  std::ranges::stable_sort(candidates, std::greater(), &Candidate::bytes);
  for (const Candidate& candidate : candidates) ask(candidate, true);
}

// The caller holds no lock.
void MemoryBudget::Admit() {
  std::unique_lock lock(mutex_);
  while (!waiters_.empty()) {
    if (!Fits(waiters_.front().need) && Steady::now() - last_admission_ < kLongestWait) return;

    const Waiter waiter = std::move(waiters_.front());
    waiters_.pop_front();
    reserved_ += waiter.need.loading + waiter.need.working;
    last_admission_ = Steady::now();
    lock.unlock();
    waiter.callback();
    lock.lock();
  }
}

void MemoryBudget::Run(const std::stop_token& stop) {
  Steady::time_point next_trim;
  while (!stop.stop_requested()) {
    std::size_t used = ResidentBytes();
    std::unique_lock lock(mutex_);
    if (waiters_.empty()) last_admission_ = Steady::now();
    const Need need = waiters_.empty() ? Need() : waiters_.front().need;
    const std::size_t wanted = need.loading + need.working;
    const bool has_waited = Steady::now() - last_admission_ > kUrgentWait;
    lock.unlock();

    // What has been freed goes back to the kernel first. That locks the allocator, so it may take a
    // tenth of the time.
    if (const auto start = Steady::now();
        used + wanted > Share(kUnloadsIdle) && start > next_trim) {
      malloc_trim(0);
      next_trim = start + 10 * (Steady::now() - start);
      used = ResidentBytes();
      if (used + wanted > Share(kUnloadsIdle)) {
        Reclaim(used + wanted - Share(kAfterUnloading), has_waited || used > Share(kUrgent));
      }
      if (used > Share(kOverrun)) on_overrun_();
    }

    // What was loaded during this look may not have shown in it.
    lock.lock();
    used_ = used;
    loaded_ /= 2;
    lock.unlock();
    Admit();

    lock.lock();
    const auto calm =
        TimeFor(Share(kUnloadsIdle) - std::min(used, Share(kUnloadsIdle)), kGrowthBytesPerSecond);
    const bool was_awaited = !waiters_.empty();
    changed_.wait_for(lock, stop, std::clamp<Steady::duration>(was_awaited ? 0s : calm, 5ms, 500ms),
                      [&] { return !was_awaited && !waiters_.empty(); });
  }
}

}  // namespace efda::daemon
