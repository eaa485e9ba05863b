#include "engine/schedule.h"

#include <algorithm>

namespace efda {
namespace {

// The loss that is due to estimation falls as 1 / events, so this lag adds under 1% to it.
constexpr double kLag = 1.0 / 64;
constexpr double kClassLag = 1.0 / 4;

// A stream that drifts gains from less lag, which a small model can afford.
constexpr double kTinyFitNs = 50e3;
constexpr double kTinyLagFactor = 0.25;

// A very large model would spend most of its time on refreshes, so it may lag by this much.
constexpr double kHugeFitNs = 20e6;
constexpr double kHugeLag = 1.0 / 10;

// Intervals stop growing once refreshes take this share of the time.
constexpr double kSteadyShare = 0.03;

// A refresh that takes longer than this waits for a few events, even for a new class.
constexpr double kCheapFitNs = 1e6;

// So does one for this many classes or more, if most labels have been of a new one.
constexpr std::size_t kManyClasses = 1024;

}  // namespace

void Schedule::Restart(const Classifier& classifier, const Cost& cost) {
  // Under forgetting, a model stops growing and the lag stays short beside its half-life.
  double learned = 0;
  for (std::size_t k = 0; k < classifier.classes(); ++k) learned += classifier.recent_events(k);

  const double longest = cost.exact_fit_ns / cost.event_ns / kSteadyShare;
  const bool is_crowded =
      classifier.classes() >= kManyClasses && classifier.learned() < 2 * classifier.classes();
  const double shortest = cost.quick_fit_ns < kCheapFitNs && !is_crowded
                              ? 1
                              : std::min(cost.quick_fit_ns / cost.event_ns / 2, learned / 8);

  const double factor = cost.exact_fit_ns < kTinyFitNs ? kTinyLagFactor : 1;
  double interval = std::min(learned * kLag * factor, longest);
  if (cost.exact_fit_ns > kHugeFitNs) {
    interval = std::clamp(4 * cost.exact_fit_ns / cost.event_ns, interval, learned * kHugeLag);
  }

  counted_ = 0;
  shortest_ = static_cast<std::int64_t>(shortest);
  countdown_ = std::max(static_cast<std::int64_t>(interval), shortest_);

  class_countdowns_.resize(classifier.classes());
  for (std::size_t k = 0; k < classifier.classes(); ++k) {
    class_countdowns_[k] =
        static_cast<std::int64_t>(classifier.recent_events(k) * kClassLag * factor);
  }
}

}  // namespace efda
