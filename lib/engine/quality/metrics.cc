#include "engine/quality/metrics.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace efda {
namespace {

// Without a branch, which chance would decide.
double WeightIf(bool counts, double weight) {
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(weight) & -std::uint64_t{counts});
}

}  // namespace

void Metrics::Add(std::span<const Verdict> verdicts, double sign) {
  AddTotals(verdicts, sign);
  for (const Verdict& verdict : verdicts) {
    if (verdict.truth >= 0) AddClasses(verdict, sign * verdict.weight);
    if (verdict.is_known) AddBin(verdict, sign * verdict.weight);
  }
}

void Metrics::AddTotals(std::span<const Verdict> verdicts, double sign) {
  std::array<double, kTotals> totals{};  // A copy can stay in registers.
  std::ranges::copy_n(totals_[0].begin(), kTotals, totals.begin());

  for (const Verdict& verdict : verdicts) {
    const double weight = sign * verdict.weight;
    if (verdict.is_first) totals[kEvents] += sign;
    totals[kWeight] += weight;
    totals[kMajority] += WeightIf(verdict.majority_is_right, weight);
    totals[kLast] += WeightIf(verdict.last_is_right, weight);
    if (verdict.truth >= 0) totals[kRight] += WeightIf(verdict.decided == verdict.truth, weight);
    if (verdict.decided == Served::kAbstained) totals[kAbstained] += weight;
    if (!verdict.is_known) continue;

    totals[kKnown] += weight;
    totals[kLoss] += weight * verdict.loss;
    totals[kSquares] += weight * verdict.squared_error;
  }
  std::ranges::copy(totals, totals_[0].begin());
}

inline void Metrics::AddBin(const Verdict& verdict, double weight) {
  const double confidence = verdict.confidence;
  const std::span<double> bin =
      bins_[std::min(static_cast<std::size_t>(static_cast<int>(confidence * kBins)), kBins - 1)];
  bin[0] += weight;
  bin[1] += weight * confidence;
  bin[2] += WeightIf(verdict.top_is_right, weight);
}

inline void Metrics::AddClasses(const Verdict& verdict, double weight) {
  const auto needed = static_cast<std::size_t>(std::max(verdict.truth, verdict.decided)) + 1;
  if (needed > classes_.rows()) [[unlikely]] {
    classes_.Grow(needed, classes_.columns());
    confusion_.Grow(std::min(needed, kConfusedClasses), std::min(needed, kConfusedClasses));
  }

  const auto truth = static_cast<std::size_t>(verdict.truth);
  classes_[truth][0] += weight;
  if (verdict.rank >= 0 && truth < 2) {
    if (ranks_.rows() == 0) ranks_.Grow(Verdict::kRanks, 2);
    ranks_[static_cast<std::size_t>(verdict.rank)][truth] += weight;
  }
  if (verdict.decided < 0) return;

  const auto decided = static_cast<std::size_t>(verdict.decided);
  classes_[decided][1] += weight;
  classes_[truth][2] += WeightIf(decided == truth, weight);
  if (needed <= kConfusedClasses) confusion_[truth][decided] += weight;
}

void Metrics::Regroup(const Places& classes) {
  const Places own(classes.data(), classes.data() + classes_.rows());
  classes_ = RegroupRows(classes_, own);

  const std::size_t size = std::min(classes_.rows(), kConfusedClasses);
  Matrix confusion(size, size);
  AddAt(confusion_, own, own, confusion.view());
  confusion_ = std::move(confusion);
  if (own.size() > 1 && own[1] != 1) ranks_ = Matrix(0, 2);
}

void Metrics::Merge(const Metrics& other, const Places& classes) {
  const auto add = [](const Matrix& source, const Places& rows, Matrix& target) {
    AddAt(source, rows, SamePlaces(source.columns()), target.view());
  };
  Places places(classes.data(), classes.data() + other.classes_.rows());
  classes_.Grow(std::max(classes_.rows(), CountOf(places)), classes_.columns());
  add(other.totals_, {0}, totals_);
  add(other.bins_, SamePlaces(kBins), bins_);
  add(other.classes_, places, classes_);

  const std::size_t size = std::min(classes_.rows(), kConfusedClasses);
  for (std::int32_t& k : places) k = std::cmp_less(k, size) ? k : kNone;
  confusion_.Grow(size, size);
  AddAt(other.confusion_, places, places, confusion_.view());

  // Ranks are of the second class's probability, so they turn round if the two change places.
  if (other.ranks_.rows() == 0 || classes.size() < 2 || classes[0] + classes[1] != 1) return;
  Places ranks = SamePlaces(Verdict::kRanks);
  if (classes[0] == 1) std::ranges::reverse(ranks);
  ranks_.Grow(Verdict::kRanks, 2);
  AddAt(other.ranks_, ranks, classes, ranks_.view());
}

double Metrics::CalibrationError() const {
  double error = 0;
  for (std::size_t bin = 0; bin < kBins; ++bin) error += std::abs(bins_[bin][1] - bins_[bin][2]);
  return Ratio(error, known_weight());
}

double Metrics::AreaUnderCurve() const {
  double first = 0;
  double second = 0;
  double in_order = 0;
  for (std::size_t rank = 0; rank < ranks_.rows(); ++rank) {
    in_order += ranks_[rank][1] * (first + ranks_[rank][0] / 2);
    first += ranks_[rank][0];
    second += ranks_[rank][1];
  }
  return Ratio(in_order, first * second);
}

Metrics::Bin Metrics::Reliability(std::size_t bin) const {
  const std::span<const double> sums = bins_[bin];
  return {sums[0], Ratio(sums[1], sums[0]), Ratio(sums[2], sums[0])};
}

Metrics::OfClass Metrics::Class(std::size_t k) const {
  if (k >= classes_.rows()) return {0, NAN, NAN};
  const std::span<const double> sums = classes_[k];
  return {sums[0], Ratio(sums[2], sums[1]), Ratio(sums[2], sums[0])};
}

void Metrics::Save(Arrays& arrays) const {
  arrays.PutCounts("metrics/sizes", {classes_.rows(), ranks_.rows() > 0 ? 1U : 0U});
  arrays.Put("metrics/totals", totals_);
  arrays.Put("metrics/bins", bins_);
  arrays.Put("metrics/classes", classes_);
  arrays.Put("metrics/confusion", confusion_);
  arrays.Put("metrics/ranks", ranks_);
}

void Metrics::Load(std::size_t most_classes, Arrays& arrays) {
  const Indices sizes = arrays.TakeCounts("metrics/sizes", {most_classes, 1});
  const std::size_t confused = std::min(sizes[0], kConfusedClasses);
  totals_ = arrays.Take("metrics/totals", 1, kTotals);
  bins_ = arrays.Take("metrics/bins", kBins, 3);
  classes_ = arrays.Take("metrics/classes", sizes[0], 3);
  confusion_ = arrays.Take("metrics/confusion", confused, confused);
  ranks_ = arrays.Take("metrics/ranks", sizes[1] * Verdict::kRanks, 2);
}

}  // namespace efda
