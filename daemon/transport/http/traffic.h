// The rates and the latency of all models together, for the dashboard and the metrics.
#pragma once

#include <mutex>

#include "charts/activity.h"
#include "efda/v1/control.pb.h"

namespace efda::daemon::http {

inline charts::Activity::Counts TotalsOf(const v1::Counters& counters) {
  std::uint64_t refused = 0;
  for (const auto& entry : counters.refused()) refused += entry.second;
  return {static_cast<double>(counters.received()), static_cast<double>(counters.learned()),
          static_cast<double>(refused)};
}

// Safe for any threads.
class Traffic {
 public:
  void AddBatch(charts::Duration taken) {
    const std::scoped_lock lock(mutex_);
    activity_.AddBatch(taken);
  }

  void EndInterval(const v1::Status& status) {
    const std::scoped_lock lock(mutex_);
    activity_.EndInterval(charts::Duration(status.uptime_seconds()), TotalsOf(status.counters()));
  }

  [[nodiscard]] charts::Activity activity() const {
    const std::scoped_lock lock(mutex_);
    return activity_;
  }

 private:
  mutable std::mutex mutex_;
  charts::Activity activity_;
};

}  // namespace efda::daemon::http
