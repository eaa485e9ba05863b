// Holds some work to a share of the time, once it has used up a first allowance.
#pragma once

#include <algorithm>
#include <chrono>

namespace efda::daemon::http {

class RateLimiter {
 public:
  using Clock = std::chrono::steady_clock;

  // One part in `parts`.
  RateLimiter(int parts, Clock::duration allowance) : parts_(parts), refit_budget_(allowance) {}

  void Spend(Clock::time_point start, Clock::time_point end) {
    repaid_ = std::max(repaid_, start) + parts_ * (end - start);
  }

  // When more work may start; and when the whole allowance is back.
  [[nodiscard]] Clock::time_point ready() const { return repaid_ - parts_ * refit_budget_; }
  [[nodiscard]] Clock::time_point repaid() const { return repaid_; }

 private:
  int parts_;
  Clock::duration refit_budget_;
  Clock::time_point repaid_;
};

}  // namespace efda::daemon::http
