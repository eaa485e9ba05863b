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

// Where the rows of sums go, if their classes go to these places.
Places RowsOf(const Matrix& sums, const Places& classes) {
  Places rows{0};
  for (const std::int32_t k : std::span(classes).first(sums.rows() - 1)) {
    rows.push_back(std::cmp_less(k, Metrics::kConfusedClasses) ? k + 1 : 0);
  }
  return rows;
}

// What is left of a sum that has not grown is exactly 0.
void Subtract(const Matrix& earlier, Matrix& later) {
  for (std::size_t row = 0; row < std::min(earlier.rows(), later.rows()); ++row) {
    for (std::size_t j = 0; j < std::min(earlier.columns(), later.columns()); ++j) {
      const double left = later[row][j] - earlier[row][j];
      later[row][j] = std::abs(left) > 1e-12 * std::abs(earlier[row][j]) ? left : 0;
    }
  }
}

}  // namespace

double Metrics::total(std::size_t column) const {
  double sum = 0;
  for (std::size_t row = 0; row < sums_.rows(); ++row) sum += sums_[row][column];
  return sum;
}

void Metrics::Grow(std::size_t classes) {
  classes_.Grow(std::max(classes, classes_.rows()), classes_.columns());
  const std::size_t first = std::min(classes_.rows(), kConfusedClasses);
  confusion_.Grow(first, first);
  sums_.Grow(1 + first, sums_.columns());
}

void Metrics::Add(std::span<const Verdict> verdicts, double sign) {
  for (const Verdict& verdict : verdicts) {
    if (verdict.truth >= 0) AddClasses(verdict, sign * verdict.weight);
    AddSums(verdict, sign);
  }
}

inline void Metrics::AddSums(const Verdict& verdict, double sign) {
  const std::size_t row = static_cast<std::size_t>(verdict.truth) + 1;
  double* const sums = sums_[row < sums_.rows() ? row : 0].data();
  const double weight = sign * verdict.weight;
  sums[kEvents] += WeightIf(verdict.is_first, sign);
  sums[kWeight] += weight;
  sums[kMajority] += WeightIf(verdict.majority_is_right, weight);
  sums[kLast] += WeightIf(verdict.last_is_right, weight);
  if (verdict.truth >= 0) sums[kRight] += WeightIf(verdict.decided == verdict.truth, weight);
  if (verdict.decided == Served::kAbstained) sums[kAbstained] += weight;
  if (!verdict.is_known) return;

  sums[kKnown] += weight;
  sums[kLoss] += weight * verdict.loss;
  sums[kSquares] += weight * verdict.squared_error;

  const double confidence = verdict.confidence;
  const auto place = static_cast<std::size_t>(static_cast<int>(confidence * kBins));
  double* const bin = sums + kTotals + 3 * std::min(place, kBins - 1);
  bin[0] += weight;
  bin[1] += weight * confidence;
  bin[2] += WeightIf(verdict.top_is_right, weight);
}

inline void Metrics::AddClasses(const Verdict& verdict, double weight) {
  const auto needed = static_cast<std::size_t>(std::max(verdict.truth, verdict.decided)) + 1;
  if (needed > classes_.rows()) [[unlikely]] {
    Grow(needed);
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
  sums_ = RegroupRows(sums_, RowsOf(sums_, own));
  Grow(0);
  if (own.size() > 1 && own[1] != 1) ranks_ = Matrix(0, 2);
}

void Metrics::Merge(const Metrics& other, const Places& classes) {
  const auto add = [](const Matrix& source, const Places& rows, Matrix& target) {
    AddAt(source, rows, SamePlaces(source.columns()), target.view());
  };
  Places places(classes.data(), classes.data() + other.classes_.rows());
  Grow(CountOf(places));
  add(other.sums_, RowsOf(other.sums_, places), sums_);
  add(other.classes_, places, classes_);

  for (std::int32_t& k : places) k = std::cmp_less(k, confusion_.rows()) ? k : kNone;
  AddAt(other.confusion_, places, places, confusion_.view());

  // Ranks are of the second class's probability, so they turn round if the two change places.
  if (other.ranks_.rows() == 0 || classes.size() < 2 || classes[0] + classes[1] != 1) return;
  Places ranks = SamePlaces(Verdict::kRanks);
  if (classes[0] == 1) std::ranges::reverse(ranks);
  ranks_.Grow(Verdict::kRanks, 2);
  AddAt(other.ranks_, ranks, classes, ranks_.view());
}

Metrics Metrics::Since(const Metrics& earlier) const {
  Metrics since = *this;
  for (Matrix Metrics::* part :
       {&Metrics::sums_, &Metrics::classes_, &Metrics::confusion_, &Metrics::ranks_}) {
    Subtract(earlier.*part, since.*part);
  }
  return since;
}

Metrics Metrics::Weighted(std::span<const double> factors, bool keeps_events) const {
  Metrics weighted = *this;
  std::ranges::fill(weighted.sums_[0], 0);
  for (std::size_t k = 0; k < confusion_.rows(); ++k) weighted.classes_[k][1] = 0;

  for (std::size_t k = 0; k < confusion_.rows(); ++k) {
    const double factor = k < factors.size() ? factors[k] : 0;
    for (double& sum : weighted.sums_[k + 1]) sum *= factor;
    weighted.sums_[k + 1][kEvents] = 0;
    weighted.classes_[k][0] *= factor;
    weighted.classes_[k][2] *= factor;
    for (std::size_t decided = 0; double& weight : weighted.confusion_[k]) {
      weighted.classes_[decided++][1] += weight *= factor;
    }
    for (std::size_t rank = 0; k < 2 && rank < ranks_.rows(); ++rank) {
      weighted.ranks_[rank][k] *= factor;
    }
  }
  if (keeps_events) weighted.sums_[0][kEvents] = total(kEvents);
  return weighted;
}

double Metrics::RareEventsSince(const Metrics& earlier) const {
  double all = 0;
  double commonest = 0;
  for (std::size_t row = 0; row < sums_.rows(); ++row) {
    const double events =
        sums_[row][kEvents] - (row < earlier.sums_.rows() ? earlier.sums_[row][kEvents] : 0);
    all += events;
    if (row > 0) commonest = std::max(commonest, events);
  }
  return all - commonest;
}

double Metrics::CalibrationError() const {
  double error = 0;
  for (std::size_t bin = kTotals; bin < sums_.columns(); bin += 3) {
    error += std::abs(total(bin + 1) - total(bin + 2));
  }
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

// It has a point each time that the share flagged has grown by a quarter, or the recall by 2%.
Metrics::Curve Metrics::PrecisionRecall(std::optional<std::size_t> positive) const {
  std::array<double, 2> totals{};
  for (std::size_t rank = 0; rank < ranks_.rows(); ++rank) {
    for (const std::size_t k : {0, 1}) totals.at(k) += std::max(ranks_[rank][k], 0.0);
  }
  Curve curve{.positive = positive.value_or(totals[1] <= totals[0] ? 1 : 0)};
  const double all = totals[0] + totals[1];
  const double positives = totals.at(curve.positive);
  if (all <= 0) return curve;

  curve.share = positives / all;
  curve.mean_probability = 0;
  curve.average_precision = positives > 0 ? 0 : NAN;
  double flagged = 0;
  double found = 0;
  Curve::Point last{};
  for (std::size_t rank = ranks_.rows(); rank-- > 0;) {
    const std::span<const double> own =
        ranks_[curve.positive == 1 ? rank : ranks_.rows() - 1 - rank];
    const double hits = std::max(own[curve.positive], 0.0);
    const double weight = hits + std::max(own[1 - curve.positive], 0.0);
    if (weight == 0) continue;

    flagged += weight;
    found += hits;
    const Curve::Point point{Verdict::LowestOf(rank), flagged / all, found / flagged,
                             Ratio(found, positives)};
    curve.mean_probability += weight / all * (point.threshold + Verdict::LowestOf(rank + 1)) / 2;
    curve.average_precision += hits / positives * point.precision;
    if (point.flagged >= std::min(1.25 * last.flagged, 1 - 1e-9) ||
        point.recall >= last.recall + 0.02) {
      curve.points.push_back(last = point);
    }
  }
  return curve;
}

Metrics::Bin Metrics::Reliability(std::size_t bin) const {
  const std::size_t first = kTotals + 3 * bin;
  const double weight = total(first);
  return {weight, Ratio(total(first + 1), weight), Ratio(total(first + 2), weight)};
}

Metrics::OfClass Metrics::Class(std::size_t k) const {
  if (k >= classes_.rows()) return {0, NAN, NAN};
  const std::span<const double> sums = classes_[k];
  return {sums[0], Ratio(sums[2], sums[1]), Ratio(sums[2], sums[0])};
}

void Metrics::Save(Arrays& arrays) const {
  arrays.PutCounts("metrics/sizes", {classes_.rows(), ranks_.rows() > 0 ? 1U : 0U});
  arrays.Put("metrics/sums", sums_);
  arrays.Put("metrics/classes", classes_);
  arrays.Put("metrics/confusion", confusion_);
  arrays.Put("metrics/ranks", ranks_);
}

void Metrics::Load(std::size_t most_classes, Arrays& arrays) {
  const Indices sizes = arrays.TakeCounts("metrics/sizes", {most_classes, 1});
  const std::size_t confused = std::min(sizes[0], kConfusedClasses);
  if (arrays.Has("metrics/totals")) {  // Format 1 did not keep the classes apart.
    sums_ = Matrix(1 + confused, sums_.columns());
    const Matrix totals = arrays.Take("metrics/totals", 1, kTotals);
    const Matrix bins = arrays.Take("metrics/bins", kBins, 3);
    std::ranges::copy(bins.values(), std::ranges::copy(totals.values(), sums_[0].begin()).out);
  } else {
    sums_ = arrays.Take("metrics/sums", 1 + confused, sums_.columns());
  }
  classes_ = arrays.Take("metrics/classes", sizes[0], 3);
  confusion_ = arrays.Take("metrics/confusion", confused, confused);
  ranks_ = arrays.Take("metrics/ranks", sizes[1] * Verdict::kRanks, 2);
}

}  // namespace efda
