// How fast events came and how long their batches took: in all, and over the latest intervals.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <deque>

namespace efda::charts {

using Duration = std::chrono::duration<double>;

struct Histogram {
  // The buckets' upper bounds, in seconds. One more bucket takes the rest.
  static constexpr std::array kBounds{1e-6, 2.5e-6, 5e-6,   1e-5, 2.5e-5, 5e-5,  1e-4, 2.5e-4,
                                      5e-4, 1e-3,   2.5e-3, 5e-3, 0.01,   0.025, 0.05, 0.1,
                                      0.25, 0.5,    1.0,    2.5,  5.0,    10.0};

  void Add(Duration taken);

  // In seconds, interpolated within its bucket as Prometheus does. NaN if there are no values.
  [[nodiscard]] double Quantile(double share) const;

  std::array<std::uint64_t, kBounds.size() + 1> counts{};
  double total_seconds = 0;
};

class Activity {
 public:
  static constexpr std::size_t kPoints = 300;

  // Of events: so far, or in a second.
  struct Counts {
    double received = 0;
    double learned = 0;
    double refused = 0;
  };

  // The interval that ended so long after the start.
  struct Point {
    double seconds = 0;
    Counts rates;
    double median_seconds = 0;
    double p99_seconds = 0;
  };

  void AddBatch(Duration taken);
  void EndInterval(Duration since_start, const Counts& totals);

  [[nodiscard]] const Histogram& latency() const { return latency_; }
  [[nodiscard]] const std::deque<Point>& points() const { return points_; }

 private:
  Histogram latency_;
  Histogram of_interval_;
  Counts totals_;
  std::deque<Point> points_;
};

}  // namespace efda::charts
