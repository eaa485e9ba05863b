#include "daemon/core/clock.h"

#include <ctime>
#include <fstream>

#include <spdlog/spdlog.h>

#include "wire/now.h"

namespace efda::daemon {
namespace {

using namespace std::chrono_literals;

constexpr Time kSmallStep = 10s;
constexpr Time kHold = 10min;

// It counts on while the machine sleeps.
Time SinceBoot() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return std::chrono::seconds(time.tv_sec) + Time(time.tv_nsec);
}

}  // namespace

Clock::Reading Clock::Reading::Now() {
  static const std::string kBootId = [] {
    std::string id;
    std::ifstream("/proc/sys/kernel/random/boot_id") >> id;
    return id;
  }();
  return {efda::Now(), SinceBoot(), kBootId};
}

// After a reboot only the wall clock knows how long that took, unless it has gone back.
Clock::Clock(const v1::StoredClock& stored, const Reading& reading) : stored_(stored) {
  const Time latest(stored.unix_nanoseconds());
  boot_time_ = Time(stored.boot_unix_nanoseconds());
  if (reading.boot_id.empty() || stored.boot_id() != reading.boot_id ||
      At(reading.since_boot) < latest) {
    boot_time_ = std::max(reading.wall, latest) - reading.since_boot;
  }
}

Time Clock::Now() const { return At(SinceBoot()); }

std::optional<v1::StoredClock> Clock::Follow(const Reading& reading) {
  const Time boot_time = reading.wall - reading.since_boot;
  const Time step = boot_time - boot_time_.load();
  if (abs(step) <= kSmallStep) {
    if (jump_) spdlog::info("the clock is back");
    jump_.reset();
  } else if (!jump_ || abs(boot_time - jump_->boot_time) > kSmallStep) {
    spdlog::warn("the clock has jumped by {:.0f} s; that is ignored unless it holds for {} minutes",
                 Seconds(step), kHold / 1min);
    jump_ = {boot_time, reading.since_boot};
  } else if (reading.since_boot - jump_->since_boot >= kHold) {
    spdlog::warn("following the clock, by {:.0f} s", Seconds(step));
    jump_.reset();
  }
  if (!jump_) boot_time_ = boot_time;

  const Time now = At(reading.since_boot);
  if (stored_.boot_id() == reading.boot_id && now - Time(stored_.unix_nanoseconds()) < 1h &&
      abs(boot_time_.load() - Time(stored_.boot_unix_nanoseconds())) < 1s) {
    return std::nullopt;
  }
  stored_.set_boot_id(reading.boot_id);
  stored_.set_boot_unix_nanoseconds(boot_time_.load().count());
  stored_.set_unix_nanoseconds(now.count());
  return stored_;
}

}  // namespace efda::daemon
