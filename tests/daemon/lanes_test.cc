// The loop and its lanes, with real threads. A wrong order shows as a wrong list, or as a wait that
// is given up.
#include "daemon/threads/lanes.h"

#include <atomic>
#include <random>
#include <thread>

#include <gmock/gmock.h>

namespace efda::test {
namespace {

using daemon::Claims;
using testing::ElementsAre;

class LanesTest : public testing::Test {
 protected:
  void Submit(const std::string& lane, const Claims& claims, const std::function<void()>& run) {
    ++unfinished_;
    lanes_.Submit(lane, {.run =
                             [this, run] {
                               run();
                               if (--unfinished_ == 0) loop_.Stop();
                             },
                         .claims = [claims] { return claims; }});
  }

  auto Noting(const std::string& name) {
    return [this, name] { finished_.push_back(name); };
  }

  // A job that works aside until another releases it.
  void SubmitLong(const std::string& lane, const Claims& claims) {
    Submit(lane, claims, [this] {
      loop_.Aside([released = release_.get_future()] {
        EXPECT_EQ(released.wait_for(std::chrono::minutes(1)), std::future_status::ready);
      });
      finished_.emplace_back("long");
    });
  }

  void SubmitRelease() {
    Submit("release", {}, [this] { release_.set_value(); });
  }

  daemon::Loop loop_;
  daemon::Lanes lanes_{loop_};
  int unfinished_ = 0;
  std::promise<void> release_;
  std::vector<std::string> finished_;
};

TEST_F(LanesTest, ALongJobHoldsUpOnlyItsLaneAndItsClaims) {
  SubmitLong("a", {"heavy"});
  Submit("a", {}, Noting("same lane"));
  Submit("b", {"heavy"}, Noting("same claim"));
  Submit("c", {"light"}, Noting("light"));
  SubmitRelease();
  loop_.Run();
  EXPECT_THAT(finished_, ElementsAre("light", "long", "same claim", "same lane"));
}

TEST_F(LanesTest, NobodyOvertakesAJobThatWaitsForSeveralClaims) {
  SubmitLong("a", {"x"});
  Submit("b", {"x", "y"}, Noting("both"));
  Submit("c", {"y"}, Noting("y"));
  SubmitRelease();
  loop_.Run();
  EXPECT_THAT(finished_, ElementsAre("long", "both", "y"));
}

TEST_F(LanesTest, AClaimOfEverythingHoldsUpAllOtherClaims) {
  SubmitLong("a", {daemon::kEverything});
  Submit("b", {"x"}, Noting("x"));
  Submit("c", {}, Noting("no claim"));
  SubmitRelease();
  loop_.Run();
  EXPECT_THAT(finished_, ElementsAre("no claim", "long", "x"));
}

TEST_F(LanesTest, AJobOfManyShortStepsIsRelievedToo) {
  const std::future<void> released = release_.get_future();
  Submit("a", {}, [&] {
    const auto end = std::chrono::steady_clock::now() + std::chrono::minutes(1);
    while (released.wait_until(std::chrono::steady_clock::now()) != std::future_status::ready) {
      if (std::chrono::steady_clock::now() > end) throw std::runtime_error("never relieved");
      loop_.Aside([] { std::this_thread::sleep_for(std::chrono::microseconds(1)); });
    }
  });
  SubmitRelease();
  loop_.Run();
}

TEST_F(LanesTest, WhatAJobThrowsEndsTheLoop) {
  Submit("a", {}, [this] { loop_.Aside([] { throw std::bad_alloc(); }); });
  EXPECT_THROW(loop_.Run(), std::bad_alloc);
}

TEST_F(LanesTest, ClaimsAreExclusiveAndLanesKeepTheirOrder) {
  constexpr std::size_t kLanes = 30;  // More than there are threads.
  constexpr std::size_t kClaims = 40;
  constexpr std::size_t kRounds = 20;
  std::array<std::atomic<int>, kClaims> holders{};
  std::array<std::size_t, kLanes> done{};

  std::mt19937_64 random(1);
  for (std::size_t job = 0; job < kRounds * kLanes; ++job) {
    const std::array claims{random() % (kClaims / 2), kClaims / 2 + random() % (kClaims / 2)};
    const auto work = [&holders, claims, length = std::chrono::microseconds(random() % 2000)] {
      for (const std::size_t claim : claims) EXPECT_EQ(++holders.at(claim), 1);
      std::this_thread::sleep_for(length);
      for (const std::size_t claim : claims) --holders.at(claim);
    };
    Submit(std::to_string(job % kLanes), {std::to_string(claims[0]), std::to_string(claims[1])},
           [this, &done, job, work] {
             loop_.Aside(work);
             EXPECT_EQ(done.at(job % kLanes)++, job / kLanes);
           });
  }
  loop_.Run();
  EXPECT_THAT(done, testing::Each(kRounds));
}

}  // namespace
}  // namespace efda::test
