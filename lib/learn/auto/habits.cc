#include "learn/auto/habits.h"

#include <cmath>

#include "learn/auto/combiner.h"
#include "learn/auto/stored.h"
#include "numeric/kernels.h"
#include "stats/algebra.h"

namespace efda {
namespace {

// What is left of a count after one more label.
constexpr double kRecentFade = 0.92;
constexpr double kUsualFade = 0.999;

// A class's successors start from the share of repeats among all labels, as if after so many.
constexpr double kPriorLabels = 20;
constexpr double kPriorRuns = 1;

}  // namespace

void Habits::Grow(std::size_t classes) {
  successions_.Grow(classes, classes);
  recent_.resize(classes);
  usual_.resize(classes);
}

void Habits::Score(View<double> scores) const {
  const auto classes = static_cast<double>(usual_.size());
  const double total = kernels::AbsoluteSum(usual_);
  const double repeats = (repeats_ + 1 / classes) / (total + 1);
  const double others = total - usual_[last_] + classes - 1 + kLeastWeight;
  const std::span<const double> runs = durations_[run_];
  const double goes_on = (runs[1] + kPriorRuns * repeats) / (runs[0] + runs[1] + kPriorRuns);

  for (std::size_t k = 0; k < usual_.size(); ++k) {
    const auto share = [&](double stays) {
      return k == last_ ? stays : (1 - stays) * (usual_[k] + 1) / others;
    };
    scores[kSuccessions][k] = successions_[last_][k] + kPriorLabels * share(repeats);
    scores[kDurations][k] = share(goes_on);
    scores[kShares][k] = recent_[k] + (usual_[k] + 1) / (total + classes);
  }
  kernels::RoughLog(ValuesOf(scores));
}

void Habits::Learn(std::size_t k) {
  ScaleSums(kUsualFade, successions_[last_]);
  ScaleSums(kUsualFade, durations_[run_]);
  ScaleSums(kRecentFade, recent_);
  ScaleSums(kUsualFade, usual_);
  ScaleSums(kUsualFade, {&repeats_, 1});

  ++successions_[last_][k];
  ++recent_[k];
  ++usual_[k];
  ++durations_[run_][k == last_ ? 1 : 0];
  if (k == last_) ++repeats_;
  run_ = k == last_ ? std::min(run_ + 1, kLongestRun - 1) : 0;
  last_ = k;
}

bool Habits::Persist() const {
  const double total = kernels::AbsoluteSum(usual_);
  const double chance = kernels::Dot(usual_, usual_) / (total + kLeastWeight);
  return repeats_ > chance + 2 * std::sqrt(total);
}

void Habits::Save(Arrays& arrays) const {
  arrays.Put("habits/successions", successions_);
  arrays.Put("habits/recent", RowOf(recent_));
  arrays.Put("habits/usual", RowOf(usual_));
  arrays.Put("habits/repeats", Matrix(1, 1, repeats_));
  arrays.Put("habits/durations", durations_);
  arrays.PutCounts("habits/run", {last_, run_});
}

void Habits::Load(Arrays& arrays) {
  const std::size_t classes = usual_.size();
  successions_ = arrays.TakeNonNegative("habits/successions", classes, classes);
  recent_ = TakeWeights("habits/recent", classes, arrays);
  usual_ = TakeWeights("habits/usual", classes, arrays);
  repeats_ = TakeWeights("habits/repeats", 1, arrays)[0];
  durations_ = arrays.TakeNonNegative("habits/durations", kLongestRun, 2);
  const Indices run = arrays.TakeCounts("habits/run", {classes - 1, kLongestRun - 1});
  last_ = run[0];
  run_ = run[1];
}

}  // namespace efda
