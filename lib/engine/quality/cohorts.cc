#include "engine/quality/cohorts.h"

#include <numeric>
#include <ranges>

#include "base/error.h"
#include "base/limits.h"
#include "engine/quality/scorecard.h"

namespace efda {
namespace {

// Neighbours are joined while they span less than this share of their age.
constexpr std::size_t kMostCohorts = 512;
constexpr double kRelativeWidth = 1.0 / 16;
constexpr double kWidestNewCohort = 256;

// Delays are in events, with so many bins to each doubling.
constexpr double kBinsPerOctave = 8;
constexpr std::size_t kMostBins = 400;

// A class's delays fade, down to so many labels. Its horizon is this quantile of them.
constexpr double kKeptDelays = 100;
constexpr double kQuantile = 0.98;

// It is reported sooner or later than the others if its mean bin is so many standard errors away.
// More labels than the second make no smaller difference matter.
constexpr double kErrors = 4.5;
constexpr double kFewestDelays = 8;
constexpr double kMostDelays = 200;

// Corrections that have come at so many moments are expected to go on.
constexpr double kCorrectingMoments = 8;
enum Correction : std::uint8_t { kCorrections, kMoments, kLastMoment };

double Total(std::span<const double> values) { return std::reduce(values.begin(), values.end()); }

std::vector<double> Normalised(std::vector<double> weights) {
  const double total = Total(weights);
  for (double& weight : weights) weight /= total;
  return weights;
}

}  // namespace

void Cohorts::Start(const Stamp& latest, std::span<const double> weights) {
  weights = weights.first(std::min(weights.size(), kMostClasses));
  table_ = Matrix(2, kWeights + weights.size());
  table_[0][kEnd] = table_[1][kEnd] = table_[0][kLabels] = latest.position;
  table_[0][kTime] = table_[1][kTime] = latest.time;
  std::ranges::copy(weights, table_[0].begin() + kWeights);
}

double Cohorts::Width(std::size_t cohort) const {
  return table_[cohort][kEnd] - (cohort > 0 ? table_[cohort - 1][kEnd] : 0);
}

void Cohorts::Thin() {
  Matrix thinned(0, table_.columns());
  double start = -HUGE_VAL;
  for (std::size_t cohort = 0; cohort < table_.rows(); ++cohort) {
    const std::span<const double> own = table_[cohort];
    if (own[kEnd] - start > kRelativeWidth * (position() - own[kEnd])) {
      thinned.Grow(thinned.rows() + 1, thinned.columns());
      start = own[kEnd] - Width(cohort);
    }
    const std::span<double> last = thinned[thinned.rows() - 1];
    std::ranges::copy(own.first(kRemoved), last.begin());
    kernels::AddScaled(1, own.subspan(kRemoved), last.subspan(kRemoved));
  }
  table_ = std::move(thinned);
}

void Cohorts::AddEvent(const Stamp& stamp) {
  const Stamp latest = Later(stamp, {position(), table_[table_.rows() - 1][kTime]});
  if (Width(table_.rows() - 1) >= std::clamp(latest.position / 256, 1.0, kWidestNewCohort)) {
    if (table_.rows() >= kMostCohorts) Thin();
    table_.Grow(table_.rows() + 1, table_.columns());
  }
  table_[table_.rows() - 1][kEnd] = latest.position;
  table_[table_.rows() - 1][kTime] = latest.time;
  ++changes_;
}

std::size_t Cohorts::CohortOf(double position) const {
  const std::size_t last = table_.rows() - 1;
  if (last == 0 || position > table_[last - 1][kEnd]) return last;
  return *std::ranges::partition_point(std::views::iota(std::size_t{0}, last),
                                       [&](auto i) { return table_[i][kEnd] < position; });
}

void Cohorts::AddLabel(double position, const kernels::Labels& label, double sign) {
  const std::size_t cohort = CohortOf(position);
  table_[cohort][kLabels] += sign;
  for (std::size_t part = 0; part < label.classes.size(); ++part) {
    const auto k = static_cast<std::size_t>(label.classes[part]);
    if (k >= kMostClasses) continue;
    if (k >= classes()) table_.Grow(table_.rows(), kWeights + k + 1);
    double& weight = table_[cohort][kWeights + k];
    weight = std::max(weight + sign * label.weight(part), 0.0);
  }
  ++changes_;
}

void Cohorts::AddDelay(double position, const kernels::Labels& label, bool corrects) {
  const auto k = static_cast<std::size_t>(label.classes[0]);
  const double delay = this->position() - position;
  if (k >= kMostClasses || position == 0) return;  // Format 1 had no positions.

  // A clean-up of old labels says nothing of those to come.
  if (corrects) {
    ++corrections_[kCorrections];
    const double before = std::exchange(corrections_[kLastMoment], this->position());
    corrections_[kMoments] += before != this->position() ? 1 : 0;
    if (corrections_[kMoments] < kCorrectingMoments) return;
  }

  const std::size_t bin =
      delay < 1 ? 0
                : std::min(1 + static_cast<std::size_t>(kBinsPerOctave * std::log2(delay)),
                           kMostBins - 1);
  if (k >= delays_.rows() || bin >= delays_.columns()) {
    delays_.Grow(std::max(delays_.rows(), k + 1), std::max(delays_.columns(), bin + 1));
  }
  ++delays_[k][bin];

  if (++unreviewed_delays_ >= (delays_differ_ ? 64 : 16) * delays_.rows()) ReviewDelays();
}

// The longest of any class, and that class.
std::pair<double, std::size_t> Cohorts::Horizon() const {
  std::pair<double, std::size_t> longest{0, 0};
  for (std::size_t k = 0; k < delays_.rows(); ++k) {
    const double labels = Total(delays_[k]);
    std::size_t bin = delays_.columns() - 1;
    for (double later = 0; bin > 0 && (later += delays_[k][bin]) <= (1 - kQuantile) * labels;)
      --bin;
    if (bin == 0 || labels < kFewestDelays) continue;
    longest = std::max(longest, {std::exp2(static_cast<double>(bin) / kBinsPerOctave), k});
  }
  return longest;
}

void Cohorts::ReviewDelays() {
  unreviewed_delays_ = 0;
  const double elapsed = position() - std::exchange(reviewed_at_, position());
  const double fade = std::exp(-elapsed / std::max(Horizon().first / 8, 512.0));

  std::vector<std::pair<double, double>> classes;  // The labels and the mean bin of each.
  double labels = 0;
  double bins = 0;
  double squares = 0;
  for (std::size_t k = 0; k < delays_.rows(); ++k) {
    const std::span<double> counts = delays_[k];
    if (Total(counts) == 0) continue;
    ScaleSums(std::clamp(kKeptDelays / Total(counts), fade, 1.0), counts);

    const double own = Total(counts);
    double sum = 0;
    for (double bin = 0; const double count : counts) {
      sum += count * bin;
      squares += count * bin * bin;
      ++bin;
    }
    squares -= sum * sum / own;
    classes.emplace_back(own, sum / own);
    labels += own;
    bins += sum;
  }

  const double variance = squares / labels + 1;
  const bool differed = delays_differ_;
  delays_differ_ = std::ranges::any_of(classes, [&](const auto& entry) {
    const auto [own, mean] = entry;
    if (std::min(own, labels - own) < kFewestDelays) return false;
    const double effective = std::min(own * (labels - own) / labels, kMostDelays);
    const double difference = mean - (bins - own * mean) / (labels - own);
    return effective * difference * difference > kErrors * kErrors * variance / (differed ? 2 : 1);
  });
}

// Labels that were all sent long after their events show no horizon. Then the oldest quarter will
// do, of the stream or of the slowest class.
std::size_t Cohorts::MatureCohorts() const {
  if (delays_.rows() == 0) return 1;

  const auto [horizon, slowest] = Horizon();
  const auto of_slowest = [&, k = slowest](std::size_t cohort) {
    return k < classes() ? table_[cohort][kWeights + k] : 0;
  };
  double lacking = 0;
  for (std::size_t cohort = 0; cohort < table_.rows(); ++cohort) lacking += of_slowest(cohort) / 4;

  std::size_t count = 1;
  for (; count < table_.rows(); ++count) {
    lacking -= of_slowest(count - 1);
    const double end = table_[count][kEnd];
    if (end > position() - horizon && (lacking <= 0 || end > position() / 4)) break;
  }
  return count;
}

// A row for them all, with their number of events for its end. They count as of the last of them.
std::vector<double> Cohorts::Sum(std::size_t first, std::size_t end,
                                 const HalfLife& half_life) const {
  std::vector<double> sum(table_.columns());
  for (std::size_t cohort = first; cohort < end; ++cohort) {
    const double decay = half_life.Decay(Stamp{table_[cohort][kEnd], table_[cohort][kTime]},
                                         Stamp{table_[end - 1][kEnd], table_[end - 1][kTime]});
    sum[kEnd] += decay * (Width(cohort) - table_[cohort][kRemoved]);
    for (std::size_t j = kLabels; j < sum.size(); ++j) sum[j] += decay * table_[cohort][j];
  }
  return sum;
}

std::optional<Outlook> Cohorts::Complete(const HalfLife& half_life) const {
  const std::size_t first = MatureCohorts();
  const std::size_t end = table_.rows();
  const std::vector<double> mature = Sum(0, first, half_life);
  const std::vector<double> young = Sum(first, end, {});
  const double pending = std::max(young[kEnd] - young[kLabels], 0.0);
  const double corrections =
      corrections_[kMoments] >= kCorrectingMoments ? corrections_[kCorrections] : 0;
  const double weight = Total(std::span(mature).subspan(kWeights));
  if (pending + corrections < 1 || mature[kLabels] <= 0 || mature[kEnd] <= 0 || weight <= 0) {
    return std::nullopt;
  }

  // What each class has beyond its due in some young cohorts; or lacks, if that is negative.
  const auto surplus = [&](const std::vector<double>& sum, std::size_t k) {
    return sum[kWeights + k] - mature[kWeights + k] / mature[kEnd] * sum[kEnd];
  };
  double lacking = 1e-300;
  double spare = 1e-300;
  for (std::size_t k = 0; k < classes(); ++k) {
    (surplus(young, k) < 0 ? lacking : spare) += std::abs(surplus(young, k));
  }

  // No more can come than there are events for, and a correction takes from another class.
  const double unit = weight / mature[kLabels];
  const double added = std::min((pending + corrections) * unit / lacking, 1.0);
  const double taken = std::clamp((added * lacking - pending * unit) / spare, 0.0, 1.0);
  const auto change = [&](const std::vector<double>& sum, std::size_t k) {
    return -surplus(sum, k) * (surplus(sum, k) < 0 ? added : corrections > 0 ? taken : 0);
  };

  Outlook outlook;
  const std::vector<double> faded = Sum(first, end, half_life);
  const double decay = half_life.Decay(Stamp{table_[first - 1][kEnd], table_[first - 1][kTime]},
                                       Stamp{position(), table_[end - 1][kTime]});
  for (std::size_t k = 0; k < classes(); ++k) {
    outlook.awaited.push_back(change(young, k));
    outlook.priors.push_back(decay * mature[kWeights + k] + faded[kWeights + k] + change(faded, k) +
                             unit / 2);
  }

  outlook.recent.resize(classes());
  for (std::size_t cohort = first; cohort-- > 0;) {
    kernels::AddScaled(1, table_[cohort].subspan(kWeights), outlook.recent);
    const double rare = Total(outlook.recent) - std::ranges::max(outlook.recent);
    if (rare >= 2 * Scorecard::kRecentRare * unit) break;
  }
  outlook.recent = Normalised(std::move(outlook.recent));
  return outlook;
}

const std::optional<Outlook>& Cohorts::Estimate(std::size_t classes,
                                                const HalfLife& half_life) const {
  if (!delays_differ_ || classes != this->classes()) {
    changes_ = HUGE_VAL;
    return outlook_ = std::nullopt;
  }
  if (changes_ == 0) return outlook_;

  // An estimate moves slowly, but ends with the last label.
  const std::vector<double>* awaited = outlook_ ? &outlook_->awaited : nullptr;
  if (awaited != nullptr && changes_ < std::min(Total(*awaited) / 64, 256.0)) return outlook_;

  changes_ = 0;
  outlook_ = Complete(half_life);
  if (outlook_) outlook_->priors = Normalised(std::move(outlook_->priors));
  return outlook_;
}

void Cohorts::Regroup(const Places& classes) {
  if (!has_started()) return;

  Places columns = SamePlaces(kWeights);
  Places rows;
  for (std::size_t k = 0; k < std::max(this->classes(), delays_.rows()); ++k) {
    const bool stays = k < classes.size() && static_cast<std::size_t>(classes[k]) < kMostClasses;
    if (k < this->classes()) columns.push_back(stays ? kWeights + classes[k] : kNone);
    if (k < delays_.rows()) rows.push_back(stays ? classes[k] : kNone);
  }
  table_ = RegroupColumns(table_, columns);
  delays_ = RegroupRows(delays_, rows);
  changes_ = HUGE_VAL;
}

void Cohorts::Abridge(const HalfLife& half_life) {
  if (!has_started()) return;

  const std::size_t first = MatureCohorts();
  Matrix two(2, table_.columns());
  std::ranges::copy(Sum(0, first, half_life), two[0].begin());
  std::ranges::copy(Sum(first, table_.rows(), {}), two[1].begin());
  two[0][kEnd] = std::max(two[0][kEnd], 0.0);
  two[1][kEnd] = two[0][kEnd] + std::max(two[1][kEnd], 0.0);
  table_ = std::move(two);
  delays_ = {};
  changes_ = HUGE_VAL;
}

void Cohorts::Merge(const Cohorts& other, const Places& classes) {
  if (other.table_.rows() != 2 || table_.rows() > 2) return;

  Cohorts aligned = other;
  aligned.Regroup(classes);
  table_.Grow(2, std::max(table_.columns(), aligned.table_.columns()));
  AddAt(aligned.table_, SamePlaces(2), SamePlaces(aligned.table_.columns()), table_.view());
  delays_differ_ |= other.delays_differ_;
  kernels::AddScaled(1, other.corrections_, corrections_);
  changes_ = HUGE_VAL;
}

void Cohorts::Save(Arrays& arrays) const {
  if (!has_started()) return;

  arrays.PutCounts("cohorts/counts", {table_.rows(), classes(), delays_.rows(), delays_.columns(),
                                      unreviewed_delays_, delays_differ_ ? 1U : 0U, reviewed});
  arrays.Put("cohorts/table", table_);
  arrays.Put("cohorts/delays", delays_);
  arrays.Put("cohorts/corrections", RowOf(corrections_));
  arrays.Put("cohorts/reviewed", Matrix(1, 1, reviewed_at_));
}

void Cohorts::Load(std::size_t classes, Arrays& arrays) {
  if (!arrays.Has("cohorts/counts")) return;

  const std::size_t most = std::min(classes, kMostClasses);
  const Indices counts = arrays.TakeCounts(
      "cohorts/counts",
      {2 * kMostCohorts, most, most, kMostBins, limits::kCount, 1, limits::kCount});
  table_ = arrays.Take("cohorts/table", std::max<std::size_t>(counts[0], 1), kWeights + counts[1]);
  delays_ = arrays.TakeNonNegative("cohorts/delays", counts[3] > 0 ? counts[2] : 0, counts[3]);
  unreviewed_delays_ = counts[4];
  delays_differ_ = counts[5] == 1;
  reviewed = counts[6];
  const Matrix corrections = arrays.Take("cohorts/corrections", 1, corrections_.size());
  std::ranges::copy(corrections[0], corrections_.begin());
  reviewed_at_ = std::min(arrays.Take("cohorts/reviewed", 1, 1)[0][0], position());

  for (std::size_t cohort = 0; cohort < table_.rows(); ++cohort) {
    const auto is_possible = [](double weight) { return weight >= 0 && weight < 1e100; };
    if (is_possible(Width(cohort)) &&
        std::ranges::all_of(table_[cohort].subspan(kWeights), is_possible)) {
      continue;
    }
    throw Error(Cause::kInvalid, "no events could give these cohorts");
  }
}

}  // namespace efda
