#include "engine/quality/novelty.h"

#include <cmath>
#include <numbers>

#include "base/limits.h"

namespace efda {
namespace {

constexpr double kRememberedSamples = 16'384;
constexpr double kTheorySamples = 20;     // What chi-squared's tail counts as.
constexpr double kFreeNs = 1e8;           // For measuring the first events.
constexpr double kMeasuringShare = 0.02;  // Of the time, for measuring later ones.

// About standard normal, by Wilson and Hilferty's cube root.
double NormalScore(const Deviance& deviance) {
  const double freedom = std::max(deviance.freedom, 1.0);
  const double variance = 2 / (9 * freedom);
  const double ratio = deviance.value <= 1e300 ? std::max(deviance.value, 0.0) / freedom : 1e300;
  return (std::cbrt(ratio) - (1 - variance)) / std::sqrt(variance);
}

// Bins are narrow near 0, and reach from a score of -7 to one of 400.
double Position(double score, std::size_t bins) {
  return std::clamp((std::asinh(score / 2) + 2) / 8, 0.0, 1.0) * static_cast<double>(bins);
}

}  // namespace

void NoveltyScale::Add(const Deviance& deviance, const Shape& shape, const Cost& cost) {
  const auto numbers = static_cast<double>(shape.numbers);
  const double sample_ns = 1000 + 2 * cost.event_ns + 0.4 * numbers * numbers;
  const double free_samples = std::min(kFreeNs / sample_ns, kRememberedSamples / 2);
  countdown_ = static_cast<std::size_t>(std::clamp(static_cast<double>(events_) / free_samples, 1.0,
                                                   sample_ns / cost.event_ns / kMeasuringShare));
  events_ += countdown_;
  if (deviance.freedom <= 0) return;

  // The nth sample counts n times as much as the first, which was of a model that knew little.
  const double kept = 1 - 1 / std::min(static_cast<double>(++samples_), kRememberedSamples);
  if (kept > 0) ScaleSums(kept, bins_[0]);
  ++bins_[0][std::min(static_cast<std::size_t>(Position(NormalScore(deviance), kBins)), kBins - 1)];
}

double NoveltyScale::Tail(const Deviance& deviance) const {
  if (deviance.freedom <= 0) return NAN;
  const double score = NormalScore(deviance);
  const double position = Position(score, kBins);
  const auto bin = static_cast<std::size_t>(position);

  double beyond = kTheorySamples * std::erfc(score / std::numbers::sqrt2) / 2;
  if (bin < kBins) {
    beyond += kernels::AbsoluteSum(bins_[0].subspan(bin)) -
              bins_[0][bin] * (position - static_cast<double>(bin));
  }
  return std::clamp(beyond / (kTheorySamples + kernels::AbsoluteSum(bins_[0])), 0.0, 1.0);
}

void NoveltyScale::Save(Arrays& arrays) const {
  arrays.Put("novelty/bins", bins_);
  arrays.PutCounts("novelty/counts", {samples_, events_, countdown_});
}

void NoveltyScale::Load(Arrays& arrays) {
  bins_ = arrays.TakeNonNegative("novelty/bins", 1, kBins);
  const Indices counts =
      arrays.TakeCounts("novelty/counts", {limits::kCount, limits::kCount, limits::kCount});
  samples_ = counts[0];
  events_ = counts[1];
  countdown_ = counts[2];
}

}  // namespace efda
