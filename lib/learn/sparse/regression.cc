#include "learn/sparse/regression.h"

#include <cmath>
#include <numbers>
#include <numeric>

namespace efda {

SparseRegression::SparseRegression(std::span<const Variant> variants, std::size_t room)
    : room_(room), spreads_(variants.size()), moderations_(variants.size()) {
  const std::size_t lanes = InWholeLanes(variants.size() * room);
  for (auto* values : {&keeps_, &noises_, &means_, &variances_, &gains_, &curvatures_}) {
    values->resize(lanes);
  }

  // A little noise keeps every variance a normal float.
  blank_.resize(2 * lanes);
  for (std::size_t lane = 0; lane < variants.size() * room; ++lane) {
    const auto [variance, keep] = variants[lane / room];
    blank_[lanes + lane] = variance;
    keeps_[lane] = keep;
    noises_[lane] = (1 - keep * keep) * variance + 1e-20F;
  }
}

// Classes that are joined get the beliefs of the one that is known best.
void SparseRegression::Convert(const SparseRegression& earlier, const Places& classes,
                               std::span<const float> before, std::span<float> after) const {
  for (std::size_t variant = 0; variant < spreads_.size(); ++variant) {
    for (std::size_t k = 0; k < classes.size(); ++k) {
      if (classes[k] < 0) continue;
      const std::size_t from = variant * earlier.room_ + k;
      const std::size_t to = variant * room_ + static_cast<std::size_t>(classes[k]);
      const float variance = before[earlier.means_.size() + from];
      if (after[to] != 0 && variance > after[means_.size() + to]) continue;
      after[to] = before[from];
      after[means_.size() + to] = variance;
    }
  }
}

// The precision that events have added shrinks, and so does precision x mean.
void SparseRegression::Forget(float share, std::span<float> row) const {
  const std::size_t lanes = means_.size();
  for (std::size_t lane = 0; lane < spreads_.size() * room_; ++lane) {
    const float growth = 1 / (share + (1 - share) * row[lanes + lane] / blank_[lanes + lane]);
    row[lane] *= share * growth;
    row[lanes + lane] *= growth;
  }
}

void SparseRegression::Widen(float factor, std::span<float> row) const {
  for (std::size_t i = means_.size(); i < blank_.size(); ++i)
    row[i] = std::min(factor * row[i], blank_[i]);
}

void SparseRegression::Score(Rows rows, std::size_t classes) {
  classes_ = classes;
  kernels::SumBeliefs(rows, means_, variances_);

  // The log-odds of two classes have twice the variance of either's score.
  const float slope = classes == 1 ? 0 : std::numbers::pi_v<float> / (classes == 2 ? 4.0F : 8.0F);
  for (std::size_t variant = 0; variant < spreads_.size(); ++variant) {
    const float* const variances = &variances_[variant * room_];
    spreads_[variant] =
        std::abs(std::reduce(variances, variances + classes)) / static_cast<float>(classes);
    const float moderation = moderations_[variant] = 1 / std::sqrt(1 + slope * spreads_[variant]);
    for (float& mean : std::span(means_).subspan(variant * room_, classes)) mean *= moderation;
  }
}

// From slopes and curvatures to a step. A heavy event, or a number, must not overshoot.
void SparseRegression::Aim(std::size_t variant, float weight) {
  const float moderation = moderations_[variant];
  const float reach = classes_ == 1 ? std::abs(weight) * curvatures_[0]
                                    : std::max(std::abs(weight) - 1, 0.0F) * moderation / 4;
  const float gain = weight * moderation / (1 + reach * spreads_[variant]);
  const float narrowing = std::max(gain, 0.0F) * moderation;
  for (std::size_t lane = variant * room_; lane < variant * room_ + classes_; ++lane) {
    gains_[lane] *= gain;
    curvatures_[lane] *= narrowing;
  }
}

void SparseRegression::LearnClass(Rows rows, std::span<const float> offsets, std::size_t k,
                                  float weight) {
  for (std::size_t variant = 0; variant < spreads_.size(); ++variant) {
    const std::span<float> slopes = std::span(gains_).subspan(variant * room_, classes_);
    std::ranges::transform(scores(variant), offsets, slopes.begin(), std::plus());
    kernels::SoftmaxOfOne(slopes);
    for (float* curvature = &curvatures_[variant * room_]; float& p : slopes) {
      *curvature++ = p * (1 - p);
      p = -p;
    }
    ++slopes[k];
    Aim(variant, weight);
  }
  kernels::UpdateBeliefs(rows, {gains_, curvatures_, keeps_, noises_});
}

void SparseRegression::Centre(Rows common, float* intercept) {
  kernels::SumBeliefs(common, means_, variances_);
  for (std::size_t lane = 0; lane < gains_.size(); ++lane)
    intercept[lane] -= variances_[lane] * gains_[lane];
}

void SparseRegression::Learn(Rows rows, std::span<const float> slopes,
                             std::span<const float> curvatures, float weight) {
  std::ranges::copy(slopes, gains_.begin());
  std::ranges::copy(curvatures, curvatures_.begin());
  Aim(0, weight);
  kernels::UpdateBeliefs(rows, {gains_, curvatures_, keeps_, noises_});
}

}  // namespace efda
