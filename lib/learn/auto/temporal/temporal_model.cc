#include "learn/auto/temporal/temporal_model.h"

#include <cmath>

#include "learn/auto/random.h"
#include "learn/auto/tokens/recent_levels.h"

namespace efda {
namespace {

// Where each expert's outputs start. The first is the steady answer, which is not squashed.
constexpr std::size_t kOfLevels = 1;
constexpr std::size_t kOfLabels = kOfLevels + RecentLevels::kOutputs;
constexpr std::size_t kOfRows = kOfLabels + LabelChain::kOutputs;
constexpr std::size_t kOfTrends = kOfRows + RecentRows::kOutputs;
constexpr std::size_t kOutputs = kOfTrends + Trends::kOutputs;

constexpr std::array<const char*, kOutputs> kNames{
    "steady answer",      "recent levels fast", "recent levels slow", "transitions",
    "durations",          "recent shares",      "recent rows broad",  "recent rows medium",
    "recent rows narrow", "recent means",       "last step",          "trends",
    "trends sharp"};

// The longest gap of each context. After the last, the steady answer stands.
constexpr std::array kGaps{1.0, 8.0, 64.0, ServedLog::kLongestDelay / 2};

constexpr std::size_t kMostClasses = 256;
constexpr float kLowestSteadyLog = -30;
constexpr double kMemory = 2500;  // In events, of the weights.

// In standard deviations. The experts start above the first, and stop below the second.
constexpr double kToStart = 3;
constexpr double kToStop = 1.5;

// After so many events, the experts on rows must have earned this share of the loss, beyond chance.

constexpr double kPeriod = 4096;
constexpr double kWorthwhileGain = 0.01;

// While they sleep, this share of the events is enough for the other weights.
constexpr double kShareAsleep = 0.25;

std::size_t ContextOf(double gap) {
  return static_cast<std::size_t>(std::ranges::lower_bound(kGaps, gap) - kGaps.begin());
}

// The longer the gap, the less is expected of the experts.
Stacker StackerFor(std::size_t context) {
  const double deviation = std::array{0.35, 0.2, 0.1, 0.1}[context];
  std::vector<Stacker::Prior> priors(kOutputs, {.deviation = deviation, .may_be_negative = true});
  if (context == 0) priors[kOfLabels + LabelChain::kDurations] = {0.4, 2 * deviation, true};
  for (std::size_t i = kOfLevels; i < kOfLabels; ++i) priors[i] = {0.2, 0.35, true};
  priors[0] = {.mean = 1, .deviation = 0.25};
  return Stacker(std::move(priors));
}

std::array<ConstBlock, kOutputs> ByOutput(ConstBlock logits) {
  const std::size_t classes = logits.rows / kOutputs;
  std::array<ConstBlock, kOutputs> blocks;
  for (std::size_t i = 0; ConstBlock & block : blocks) block = logits.Rows(classes * i++, classes);
  return blocks;
}

// One class of a soft label, by its share.
std::int32_t DrawClass(const Labels& label, double position) {
  if (label.classes.size() == 1) return label.classes[0];

  double left = UniformFor(position, Draw::kSoftLabel) * kernels::AbsoluteSum(label.weights);
  std::size_t part = 0;
  while (part + 1 < label.classes.size() && (left -= label.weights[part]) > 0) ++part;
  return label.classes[part];
}

}  // namespace

void TemporalModel::MakeStackers() {
  while (stackers_.size() < kGaps.size()) stackers_.push_back(StackerFor(stackers_.size()));
}

// A label of an earlier event than the newest is no news about the present.
void TemporalModel::Follow(const Tile& tile, std::size_t row, std::int32_t k) {
  if (k < 0 || tile.stamps[row].position <= newest_) return;
  newest_ = tile.stamps[row].position;
  anonymous_ = 0;
  if (std::cmp_greater_equal(k, classes_)) return;

  if (mode_ >= kRows && k == tile.labels.classes[row]) recent_rows_.Follow(tile, row);
  if (is_active()) labels_.Follow(static_cast<std::size_t>(k));
  labels_.Count(static_cast<std::size_t>(k));
}

// An event with neither a label nor an id has the position of the one before it.
double TemporalModel::NextGap(const Stamp& stamp, double& position) {
  const double gap = position - newest_ + anonymous_ + 1;
  if (stamp.position == position) ++anonymous_;
  position = stamp.position;
  return gap;
}

void TemporalModel::Pass(const Tile& run, double position) {
  for (std::size_t row = 0; row < run.rows.size(); ++row) {
    NextGap(run.stamps[row], position);
    Follow(run, row, run.labels.classes[row]);
  }
}

// Each event sees the labels before it in its run.
TemporalModel::Moments TemporalModel::Walk(const Tile& run, const Rows& masked, double position,
                                           std::span<const double> priors, Block of_labels) {
  const std::vector<float> shares(priors.begin(), priors.end());
  Moments moments;
  for (std::size_t row = 0; row < run.rows.size(); ++row) {
    const double gap = moments.gaps.emplace_back(NextGap(run.stamps[row], position));
    moments.ends.push_back(recent_rows_.size());
    if (mode_ == kTrends)
      moments.changes.push_back(trends_.Follow(masked.numbers[row], labels_.last(), gap));
    labels_.Score(shares, of_labels, row);
    Follow(run, row, run.labels.classes[row]);
  }
  kernels::Log(of_labels);
  return moments;
}

// An expert that has nothing to say leaves logits of 0.
void TemporalModel::Score(const Schema& schema, const Tile& run, const Moments& moments,
                          std::span<const float> log_priors, Block logits) {
  const auto rows_of = [&](std::size_t first, std::size_t end) {
    return logits.Rows(first * classes_, (end - first) * classes_);
  };
  const auto squash = [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) ToLogits(log_priors, kKnee, rows_of(i, i + 1));
  };

  squash(kOfLabels, kOfRows);
  if (mode_ >= kRows &&
      recent_rows_.Score(schema, run.rows, moments.ends, rows_of(kOfRows, kOfTrends))) {
    squash(kOfRows, kOfTrends - 1);
  }
  if (mode_ != kTrends) return;

  Grid<float> changes(moments.changes[0].size(), logits.columns);
  for (std::size_t event = 0; const std::vector<float>& own : moments.changes) {
    for (std::size_t j = 0; j < own.size(); ++j) changes[j][event] = own[j];
    ++event;
  }
  if (trends_.Score(changes, rows_of(kOfTrends, kOutputs))) squash(kOfTrends, kOutputs);
}

void TemporalModel::Record(const Tile& run, Moments moments, ConstBlock logits, double position) {
  for (std::size_t event = 0; event < run.rows.size(); ++event) {
    const double own = run.stamps[event].position;
    const std::size_t context = ContextOf(moments.gaps[event]);
    if (std::exchange(position, own) == own || context == kGaps.size() ||
        !log_.Wants(own, rows_.is_asleep() ? kShareAsleep : 1))
      continue;

    ServedLog::Entry entry{own, context, kNone, std::vector<float>(logits.rows)};
    for (std::size_t i = 0; i < logits.rows; ++i) entry.logits[i] = logits[i][event];
    if (mode_ == kTrends) entry.changes = std::move(moments.changes[event]);
    log_.Add(std::move(entry));
  }
}

void TemporalModel::Serve(const Schema& schema, const Tile& run, const Rows& masked,
                          double position, std::span<const double> priors, ConstBlock of_levels,
                          View<double> densities) {
  const bool has_labels = std::ranges::max(run.labels.classes) != kNone;
  if (!has_labels && position - newest_ + anonymous_ > kGaps.back()) return Pass(run, position);

  std::vector<float> log_priors;
  for (const double prior : priors) log_priors.push_back(static_cast<float>(std::log(prior)));

  Grid<float> logits(kOutputs * classes_, InWholeGroups(run.rows.size()));
  const Block steady = logits.view().Rows(0, classes_);
  for (std::size_t k = 0; k < classes_; ++k) {
    for (std::size_t event = 0; event < densities.rows; ++event) {
      steady[k][event] = static_cast<float>(densities[event][k]) + log_priors[k];
    }
  }
  kernels::LogSoftmax(steady);
  for (float& log : logits.values().first(steady.rows * steady.columns))
    log = std::max(log, kLowestSteadyLog);

  kernels::AddScaled(1, of_levels, logits.view().Rows(kOfLevels * classes_, of_levels.rows));
  Moments moments = Walk(run, masked, position, priors,
                         logits.view().Rows(kOfLabels * classes_, LabelChain::kOutputs * classes_));
  Score(schema, run, moments, log_priors, logits.view());

  const std::array blocks = ByOutput(logits);
  Grid<float> pooled(classes_, logits.columns());
  for (std::size_t event = 0, pooled_for = kGaps.size(); event < densities.rows; ++event) {
    const std::size_t context = ContextOf(moments.gaps[event]);
    if (context == kGaps.size()) continue;
    if (std::exchange(pooled_for, context) != context)
      Pool(blocks, stackers_[context].weights(), pooled.view());
    for (std::size_t k = 0; k < classes_; ++k)
      densities[event][k] = pooled[k][event] - log_priors[k];
  }
  Record(run, std::move(moments), logits, position);
}

void TemporalModel::Learn(const Tile& run, double position) {
  ForEachEvent(run, [&](std::size_t row, std::size_t count) {
    if (run.labels.classes[row] < 0) return;
    const Labels label = run.labels.Rows(row, count);
    const double own = run.stamps[row].position;
    if (!run.corrects) Follow(run, row, MainClass(label));
    if (is_active()) log_.Label(own, DrawClass(label, own), position - own);
  });
}

void TemporalModel::Unlearn(const Tile& tile) {
  if (tile.corrects) return;
  recent_rows_.Forget(tile);
  for (const Stamp& stamp : tile.stamps) log_.Label(stamp.position, kNone, 0);
}

void TemporalModel::Forget(std::span<const Stamp> stamps) {
  std::set<double> positions;  // An event's values are also in the changes of the next.
  for (const Stamp& stamp : stamps) positions.insert({stamp.position, stamp.position + 1});
  trends_.Forget(positions);
  log_.Forget(positions);
}

// An event of a class that was new then says nothing of the weights.
void TemporalModel::Weigh(std::span<const ServedLog::Entry> entries) {
  for (std::size_t context = 0; context < kGaps.size(); ++context) {
    std::vector<const ServedLog::Entry*> own;
    for (const ServedLog::Entry& entry : entries) {
      const std::size_t classes = entry.logits.size() / kOutputs;
      if (entry.context == context && std::cmp_less(entry.k, classes) && classes <= classes_)
        own.push_back(&entry);
    }
    if (own.empty()) continue;

    Outcomes outcomes;
    Grid<float> logits(kOutputs * classes_, InWholeGroups(own.size()));
    std::ranges::fill(logits.values().first(classes_ * logits.columns()), kLowestSteadyLog);
    for (std::size_t event = 0; const ServedLog::Entry* entry : own) {
      const std::size_t classes = entry->logits.size() / kOutputs;
      for (std::size_t i = 0; i < kOutputs; ++i) {
        for (std::size_t k = 0; k < classes; ++k)
          logits[i * classes_ + k][event] = entry->logits[i * classes + k];
      }
      outcomes.Add(entry->k, 1);
      ++event;
    }
    outcomes.Pad();

    stackers_[context].Forget(-std::expm1(-static_cast<double>(own.size()) / kMemory));
    stackers_[context].Learn(ByOutput(logits), outcomes);
  }
}

void TemporalModel::JudgeRows() {
  constexpr std::size_t kCount = kOutputs - kOfRows;
  double worth = -static_cast<double>(kCount) / 2;
  for (const Stacker& stacker : stackers_)
    worth += stacker.Worth(kOfRows, kCount) - kWorthwhileGain * stacker.loss();

  const bool was_asleep = rows_.is_asleep();
  rows_.EndPeriod(worth > 0);
  for (Stacker& stacker : stackers_) {
    if (rows_.is_asleep() && !was_asleep) stacker.Drop(kOfRows, kCount);
  }
}

void TemporalModel::Refresh(const Shape& shape, std::span<const double> priors, double position,
                            double delay, bool is_drifting, double agreement) {
  classes_ = shape.classes;
  labels_.Grow(classes_);
  labels_.Fade();

  const std::vector<ServedLog::Entry> released = log_.Release(position);
  Weigh(released);
  if (uses_rows() || rows_.is_asleep())
    weighed_ += static_cast<double>(released.size()) / (rows_.is_asleep() ? kShareAsleep : 1);
  if (weighed_ >= kPeriod) {
    JudgeRows();
    weighed_ = 0;
  }
  for (const ServedLog::Entry& entry : released) {
    if (!entry.changes.empty()) trends_.Learn(entry.changes, entry.k, entry.position);
  }

  const bool is_possible = classes_ > 1 && classes_ <= kMostClasses && delay <= kGaps.back();
  const bool persists = labels_.Persistence() > (uses_rows() ? kToStop : kToStart);
  const bool departs = labels_.Departure(priors) > (is_active() ? kToStop : 3 * kToStart);
  mode_ = departs || agreement > (is_active() ? kToStop : kToStart) ? kLabelsAlone : kIdle;
  if (persists || is_drifting) mode_ = kRows;
  if (persists && Trends::IsAffordable(shape)) mode_ = kTrends;
  if (rows_.is_asleep()) mode_ = std::min(mode_, kLabelsAlone);
  if (!is_possible) mode_ = kIdle;

  if (mode_ < kRows && recent_rows_.size() > 0) recent_rows_ = {};
  if (is_active()) MakeStackers();
  if (!is_active()) log_.Clear();
  recent_rows_.Refresh();
  trends_.Refresh();
}

// Weights of experts that are not at work are left out.
Table TemporalModel::Describe() const {
  const std::size_t used = std::array{std::size_t{0}, kOfRows, kOfTrends, kOutputs}[mode_];
  Table table{"temporal_weights",
              {},
              {kNames.begin(), kNames.begin() + used},
              {},
              Matrix(used, kGaps.size())};
  for (std::size_t context = 0; context < kGaps.size(); ++context) {
    table.columns.push_back(fmt::format("gap to {}", kGaps[context]));
    for (std::size_t i = 0; i < used; ++i)
      table.values[i][context] = stackers_[context].weights()[i];
  }
  return table;
}

void TemporalModel::Store(const Archive& archive, const Schema& schema) {
  archive.Scalars("progress", mode_, classes_, newest_, anonymous_, weighed_);
  rows_.Store(archive);
  archive.Require(classes_ == schema.shape().classes && mode_ <= kTrends &&
                  (!is_active() || classes_ > 1));

  labels_.Store(archive.Part("labels"), classes_);
  recent_rows_.Store(archive.Part("window"), schema);
  trends_.Store(archive.Part("trends"), schema);
  log_.Store(archive.Part("log"), classes_);
  if (!archive.Includes("0/weights", !stackers_.empty()))
    return archive.Require(!is_active() && log_.empty());

  MakeStackers();
  for (std::size_t i = 0; i < stackers_.size(); ++i)
    stackers_[i].Store(archive.Part(std::to_string(i)));
}

}  // namespace efda
