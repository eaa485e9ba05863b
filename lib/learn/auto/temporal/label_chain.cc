#include "learn/auto/temporal/label_chain.h"

#include <cmath>
#include <numeric>

#include "numeric/kernels.h"
#include "stats/algebra.h"

namespace efda {
namespace {

// What is left of a count after one more label.
constexpr double kChainFade = 0.999;

// A class's transitions start from the share of repeats among all labels, as if after so many.
constexpr double kPriorLabels = 20;

constexpr std::array<double, 2> kNoRuns{};

double SumOf(std::span<const double> values) { return std::reduce(values.begin(), values.end()); }

}  // namespace

void LabelChain::Grow(std::size_t classes) {
  recent_.resize(classes);
  if (transitions_.rows() > 0) transitions_.Grow(classes, classes);
}

void LabelChain::Follow(std::size_t k) {
  if (transitions_.rows() == 0) {
    transitions_ = Matrix(recent_.size(), recent_.size());
    durations_ = Matrix(kLongestRun, 2);
  }
  ScaleSums(kChainFade, transitions_[last_]);
  ScaleSums(kChainFade, durations_[run_]);

  ++transitions_[last_][k];
  ++durations_[run_][k == last_ ? 1 : 0];
}

void LabelChain::Count(std::size_t k) {
  const bool repeats = k == last_;
  ++recent_[k];
  ++unfaded_;
  repeats_ += static_cast<double>(repeats);
  run_ = static_cast<std::size_t>(repeats) * std::min(run_ + 1, kLongestRun - 1);
  last_ = k;
}

void LabelChain::Fade() {
  const double factor = std::pow(kChainFade, static_cast<double>(std::exchange(unfaded_, 0)));
  ScaleSums(factor, recent_);
  ScaleSums(factor, {&repeats_, 1});
}

void LabelChain::Score(std::span<const float> priors, Block scores, std::size_t event) const {
  const std::size_t classes = priors.size();
  const double total = SumOf(recent_);
  const double repeats = (repeats_ + 1 / static_cast<double>(classes)) / (total + 1);
  const double of_others = 1 / (total - recent_[last_] + static_cast<double>(classes - 1));
  const std::span<const double> runs = durations_.rows() > 0 ? durations_[run_] : kNoRuns;
  const double goes_on = (runs[1] + repeats) / (runs[0] + runs[1] + 1);

  for (std::size_t k = 0; k < classes; ++k) {
    const auto share = [&](double stays) {
      return k == last_ ? stays : (1 - stays) * (recent_[k] + 1) * of_others;
    };
    const auto put = [&](Output output, double value) {
      scores[output * classes + k][event] = static_cast<float>(value);
    };

    put(kTransitions,
        (transitions_.rows() > 0 ? transitions_[last_][k] : 0) + kPriorLabels * share(repeats));
    put(kDurations, share(goes_on));
    put(kShares, recent_[k] + kPriorLabels * priors[k]);
  }
}

double LabelChain::Persistence() const {
  const double total = SumOf(recent_) + kLeastWeight;
  const double chance = kernels::Dot(recent_, recent_) / total;
  return (repeats_ - chance) / std::sqrt(chance * (1 - chance / total) + 1);
}

double LabelChain::Independence() const {
  const double total = SumOf(recent_) + kLeastWeight;
  return std::clamp((total - repeats_ + 1) / (total - kernels::Dot(recent_, recent_) / total + 1),
                    0.01, 1.0);
}

// By the G-test, whose statistic has a mean of under one for each class.
double LabelChain::Departure(std::span<const double> priors) const {
  const double total = SumOf(recent_);
  double statistic = 0;
  for (std::size_t k = 0; k < recent_.size(); ++k) {
    if (recent_[k] > 0) statistic += 2 * recent_[k] * std::log(recent_[k] / (total * priors[k]));
  }
  const auto classes = static_cast<double>(recent_.size());
  return (statistic - classes) / std::sqrt(2 * classes);
}

void LabelChain::Store(const Archive& archive, std::size_t classes) {
  archive.Field("recent", recent_);
  archive.Scalars("last", repeats_, unfaded_, last_, run_);
  archive.Require(recent_.size() == classes && last_ < std::max<std::size_t>(classes, 1) &&
                  run_ < kLongestRun);
  if (!archive.Includes("transitions", transitions_.rows() > 0)) return;

  archive.Field("transitions", transitions_);
  archive.Field("durations", durations_);
  archive.Require(transitions_.rows() == classes && transitions_.columns() == classes &&
                  durations_.rows() == kLongestRun && durations_.columns() == 2);
}

}  // namespace efda
