// Whether labelled events still look as an ensemble expects. Each is compared with its own class,
// so labels that come grouped by class are no drift, and neither is a change in the classes'
// shares.
#pragma once

#include "learn/auto/fit.h"

namespace efda {

class DriftTest {
 public:
  // For events that the fit has not learned, and their log densities under it.
  void Add(const EnsembleFit& fit, const Stacking& stacking, const Rows& rows,
           std::span<const std::int32_t> classes, ConstView densities, double weight);

  // By Page's CUSUM of the log loss above its cross-validated mean.
  [[nodiscard]] bool HasLossRisen() const;

  // By a chi-squared test of each class's means, which also finds a change that costs no loss. Each
  // time it has enough events, it starts again.
  [[nodiscard]] bool HaveMeansMoved(const EnsembleFit& fit);

  // For a fit with other columns.
  void RestartMeans() { sums_ = {}; }

  void Store(const Archive& archive) {
    archive.Scalars("rise", rise_);
    archive.Field("sums", sums_);
  }

  [[nodiscard]] std::size_t bytes() const { return HeapBytes(sums_); }

 private:
  double rise_ = 0;
  Matrix sums_;  // For each class: its events' standardised deviations, and then their count.
};

// The log loss of one event, capped so that a few certain mistakes are no evidence.
double CappedLoss(std::span<const double> densities, std::span<const float> log_priors,
                  std::size_t k);

}  // namespace efda
