#include "charts/activity.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace efda::charts {

void Histogram::Add(Duration taken) {
  const auto bucket = std::ranges::lower_bound(kBounds, taken.count()) - kBounds.begin();
  ++counts[static_cast<std::size_t>(bucket)];
  total_seconds += taken.count();
}

double Histogram::Quantile(double share) const {
  double rank = share * static_cast<double>(std::reduce(counts.begin(), counts.end()));
  if (rank == 0) return NAN;

  for (std::size_t bucket = 0; bucket < kBounds.size(); ++bucket) {
    const auto count = static_cast<double>(counts[bucket]);
    const double lower = bucket == 0 ? 0 : kBounds[bucket - 1];
    if (rank <= count) return std::lerp(lower, kBounds[bucket], rank / count);
    rank -= count;
  }
  return kBounds.back();
}

void Activity::AddBatch(Duration taken) {
  latency_.Add(taken);
  of_interval_.Add(taken);
}

void Activity::EndInterval(Duration since_start, const Counts& totals) {
  const double length = since_start.count() - (points_.empty() ? 0 : points_.back().seconds);
  if (length <= 0) return;

  if (points_.size() == kPoints) points_.pop_front();
  points_.push_back({.seconds = since_start.count(),
                     .rates = {(totals.received - totals_.received) / length,
                               (totals.learned - totals_.learned) / length,
                               (totals.refused - totals_.refused) / length},
                     .median_seconds = of_interval_.Quantile(0.5),
                     .p99_seconds = of_interval_.Quantile(0.99)});
  totals_ = totals;
  of_interval_ = {};
}

}  // namespace efda::charts
