#include "engine/quality/watch.h"

#include <cmath>

#include "numeric/kernels.h"

namespace efda {
namespace {

constexpr double kLeak = 0.25;
constexpr double kGain = 0.5;
constexpr double kAlarm = 4;
constexpr double kSuspicion = 1;  // Past it, blocks stay out of the history.
constexpr double kWider = 9;      // A factor on the variance.

constexpr double kLeastHistory = 256;
constexpr double kMostHistory = 16'384;

// Where neighbouring rows are alike, the blocks' means wander further than those of independent
// rows, which is an eighth of a deviation. A deviation is then this many of theirs.
constexpr double kBlockDeviations = 6;

// Without a branch, which chance would decide.
double PositivePart(double value) { return (value + std::abs(value)) / 2; }

}  // namespace

void Watch::Add(ConstView rows, const std::function<void(const Change&)>& alarm) {
  if (rows.columns > state_.columns()) state_.Grow(kFields, rows.columns);
  for (std::size_t first = 0; first < rows.rows && rows.columns > 0;) {
    const std::size_t count = std::min(kBlock - rows_, rows.rows - first);
    kernels::AddDeviations(rows.Rows(first, count), state_[kMean], state_.view());
    first += count;
    rows_ = (rows_ + count) % kBlock;
    if (rows_ == 0) EndBlock(rows.rows - first, alarm);
  }
}

inline void Watch::Compare(std::size_t column) {
  const auto at = [&](Field field) -> double& { return state_[field][column]; };
  const double share = at(kCount) / kBlock;
  const double shift = at(kSum) / at(kCount);
  const double variance =
      std::max(at(kVariance), kBlockDeviations * kBlockDeviations * at(kBlockVariance));
  const double own_variance = at(kSquares) / at(kCount) - shift * shift;

  // A few large values move a block's mean too, but then its own variance shows it.
  const bool is_rounding = std::abs(shift) <= 1e-12 * std::abs(at(kMean));
  const double deviations =
      is_rounding ? 0 : shift / std::sqrt(std::max(variance, own_variance / 2));

  const auto add = [&](Field sum, double step) {
    at(sum) = PositivePart(at(sum) + share * std::clamp(step, -2 * kGain, kGain));
  };
  add(kRise, deviations - kLeak);
  if (!first_only_rises_ || column % group_size_ > 0) add(kFall, -deviations - kLeak);

  add(kSpread, own_variance > kWider * variance + 1e-9 * shift * shift ? kGain : -kGain);
}

// An outlier counts as a row some deviations out, so that it does not blind the watch.
inline void Watch::Absorb(std::size_t column) {
  const auto at = [&](Field field) -> double& { return state_[field][column]; };
  double shift = at(kSum) / at(kCount);
  double square = at(kSquares) / at(kCount);

  // The first block only finds the mean, around which squares can then be taken.
  if (at(kWeight) == 0) {
    at(kMean) += shift;
    at(kWeight) = 1e-9;
    return;
  }
  if (at(kWeight) >= kLeastHistory && at(kVariance) > 0) {
    square = std::min(square, 100 * at(kVariance));
    shift = std::copysign(std::min(std::abs(shift), std::sqrt(square)), shift);
  }

  at(kWeight) = std::min(at(kWeight) + at(kCount), kMostHistory);
  const double share = at(kCount) / at(kWeight);
  at(kMean) += share * shift;
  at(kVariance) += share * (std::max(square - share * shift * shift, 0.0) - at(kVariance));
  at(kBlockVariance) +=
      share * ((1 - share) * shift * shift * at(kCount) / kBlock - at(kBlockVariance));
}

void Watch::EndBlock(std::size_t rows_to_come, const std::function<void(const Change&)>& alarm) {
  for (std::size_t column = 0; column < state_.columns(); ++column) {
    if (state_[kCount][column] > 0 && state_[kWeight][column] >= kLeastHistory) Compare(column);
  }

  for (std::size_t column = 0; column < state_.columns(); ++column) {
    const auto at = [&](Field field) -> double& { return state_[field][column]; };
    const double highest = std::max({at(kRise), at(kFall), at(kSpread)});
    at(kRun) = highest > 0 ? at(kRun) + 1 : 0;
    if (at(kCount) <= 0) continue;

    if (highest < kSuspicion) Absorb(column);
    if (highest <= kAlarm) continue;

    const std::size_t group = column / group_size_;
    const double shift = at(kSum) / at(kCount);
    const double variance = std::max(at(kSquares) / at(kCount) - shift * shift, 0.0);
    const auto rows =
        static_cast<std::size_t>(std::clamp(at(kRun), 1.0, 1e12)) * kBlock + rows_to_come;
    alarm(highest > std::max(at(kRise), at(kFall))
              ? Change{group, true, std::sqrt(at(kVariance)), std::sqrt(variance), rows}
              : Change{group, false, at(kMean), at(kMean) + shift, rows});
    for (std::size_t field = 0; field < kFields; ++field) {
      std::ranges::fill(state_[field].subspan(group * group_size_, group_size_), 0);
    }
  }
  for (const Field field : {kCount, kSum, kSquares}) std::ranges::fill(state_[field], 0);
}

void Watch::Save(const std::string& name, Arrays& arrays) const {
  arrays.PutCounts(name + "/counts", {rows_, state_.columns() / group_size_});
  arrays.Put(name, state_);
}

void Watch::Load(const std::string& name, std::size_t most_groups, Arrays& arrays) {
  const Indices counts = arrays.TakeCounts(name + "/counts", {kBlock - 1, most_groups});
  rows_ = counts[0];

  // Format 1 has no runs.
  const bool has_runs = arrays.Has(name) && arrays.all().at(name).rows() == kFields;
  state_ = arrays.Take(name, has_runs ? kFields : kRun, counts[1] * group_size_);
  state_.Grow(kFields, state_.columns());
}

}  // namespace efda
