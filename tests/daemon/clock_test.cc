#include "daemon/core/clock.h"

#include <gtest/gtest.h>

namespace efda::test {
namespace {

using daemon::Clock;
using namespace std::chrono_literals;

constexpr Time kBoot = 500'000h;
constexpr Time kYear = 8766h;

Clock::Reading At(Time since_boot, Time error = 0s, const char* boot = "first") {
  return {kBoot + since_boot + error, since_boot, boot};
}

TEST(Clock, FollowsASmallStepAtOnceAndAJumpOnceItHasHeld) {
  for (const Time jump : {kYear, -kYear}) {
    Clock clock({}, At(0s));
    clock.Follow(At(1s, 2s));
    EXPECT_EQ(clock.At(1s), kBoot + 3s);

    clock.Follow(At(2s, jump));
    clock.Follow(At(10min, jump));
    EXPECT_EQ(clock.At(10min), kBoot + 10min + 2s);
    EXPECT_TRUE(clock.Follow(At(11min, jump)));
    EXPECT_EQ(clock.At(11min), kBoot + 11min + jump);
  }
}

TEST(Clock, AJumpThatComesBackMustHoldAnew) {
  Clock clock({}, At(0s));
  for (const Time start : {1min, 8min, 15min}) {
    clock.Follow(At(start, kYear));
    clock.Follow(At(start + 5min, kYear));
    clock.Follow(At(start + 6min));
  }
  EXPECT_EQ(clock.At(1h), kBoot + 1h);
}

TEST(Clock, ARestartKeepsItsTimeAndARebootNeverTakesItBack) {
  const v1::StoredClock stored = Clock({}, At(0s)).Follow(At(1h)).value();
  EXPECT_EQ(Clock(stored, At(2h, kYear)).At(2h), kBoot + 2h);
  EXPECT_EQ(Clock(stored, At(1s, kYear, "second")).At(1s), kBoot + kYear + 1s);
  EXPECT_EQ(Clock(stored, At(1s, -kYear, "second")).At(1s), kBoot + 1h);
}

}  // namespace
}  // namespace efda::test
