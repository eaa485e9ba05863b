#include "learn/auto/champion_challenger.h"

#include <cmath>

#include "learn/auto/random.h"

namespace efda {
namespace {

// All in labels. A younger champion is not tested. A challenger has so many to win, and gives way
// to a newer one after the first few.
constexpr std::size_t kFewestToTest = 200;
constexpr double kTrialLabels = 8192;
constexpr double kSafeLabels = 1024;

// Each lost trial doubles the wait before moved means start another, up to so many times.
constexpr double kMostDoublings = 4;

constexpr double kLeadNats = 25;

}  // namespace

void ChampionChallenger::Adopt(const Schema& schema, Ensemble whole,
                               std::optional<Ensemble> successor, double position) {
  newest_ = position;
  features_ = static_cast<double>(schema.shape().numbers + schema.shape().categoricals);
  whole_ = std::move(whole);
  successor_ = std::move(successor);
}

// A share of the events that falls as the champion grows, but all of a rare class.
Indices ChampionChallenger::RowsToTest(const Tile& tile, std::size_t classes) {
  const std::vector<double>& priors = champion().stream_priors();

  if (is_asleep_ || tile.corrects || classes < 2 || champion().followed() < kFewestToTest)
    return {};

  const double share =
      challenger_ ? 0.5 : std::clamp(1024 / (champion().events() + 1), 0.0625, 0.5);
  Indices rows;
  ForEachEvent(tile, [&](std::size_t row, std::size_t count) {
    const auto k = static_cast<std::size_t>(tile.labels.classes[row]);  // None is huge.
    if (k >= classes || count > 1 || tile.stamps[row].position <= champion().start()) return;

    const bool is_rare = 4 * priors[k] * static_cast<double>(classes) < share;
    if (is_rare || UniformFor(tile.stamps[row].position, Draw::kDriftTest) < share)
      rows.push_back(row);
  });
  return rows;
}

// The two are compared at the same priors, so a challenger gains nothing from a run of one class;
// and only on events that it takes, so it cannot win without having learned any.
void ChampionChallenger::Test(const Schema& schema, const Tile& tile) {
  const std::size_t count = champion().stream_priors().size();
  const Indices chosen = RowsToTest(tile, count);
  if (chosen.empty()) return;

  const PickedRows picked(tile.rows, chosen);
  Places classes;
  for (const std::size_t row : chosen) classes.push_back(tile.labels.classes[row]);

  Matrix ours(chosen.size(), count);
  champion().LogDensities(schema, picked.rows(), Effort::kQuick, ours.view());
  const EnsembleFit& fit = champion().Fit(schema);
  test_.Add(fit, champion().stacking(), picked.rows(), classes, ours, independence_);
  if (!challenger_) return;

  Matrix theirs(chosen.size(), count);
  challenger_->LogDensities(schema, picked.rows(), Effort::kQuick, theirs.view());
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    if (tile.stamps[chosen[i]].position <= challenger_->start()) continue;

    const auto k = static_cast<std::size_t>(classes[i]);
    const double gain =
        CappedLoss(ours[i], fit.log_priors(), k) - CappedLoss(theirs[i], fit.log_priors(), k);
    lead_ = std::max(lead_ + std::sqrt(independence_) * gain, 0.0);
  }
}

void ChampionChallenger::Learn(const Schema& schema, const Tile& tile, double position) {
  Test(schema, tile);
  ForEach([&](Ensemble& ensemble) { ensemble.Learn(tile, position); });

  for (std::size_t row = 0; row < tile.rows.size(); ++row) {
    if (tile.labels.classes[row] < 0) continue;
    const double own = tile.stamps[row].position;
    newest_ = std::max(newest_, own);
    if (!challenger_ || own > challenger_->start()) ++labels_;
  }
}

// Ends the challenger's trial if it has won, or has run out of time while it is not ahead.
void ChampionChallenger::Judge() {
  const bool wins = lead_ >= kLeadNats;
  if (!wins && (labels_ < kTrialLabels || lead_ > kLeadNats / 4)) return;

  if (wins) {
    successor_ = std::move(challenger_);
    test_ = {};
    ++promotions_;
  }
  challenger_.reset();
  failures_ = wins ? 0 : failures_ + 1;
  labels_ = lead_ = 0;
}

// A new feature is a change too: the champion's sample lacks it.
bool ChampionChallenger::SuspectsChange(const Scope& scope) {
  const auto features = static_cast<double>(scope.shape.numbers + scope.shape.categoricals);
  const bool has_widened = std::exchange(features_, features) < features;
  if (champion().followed() < kFewestToTest) return false;

  const double wait =
      failures_ == 0 ? 0 : kTrialLabels * std::exp2(std::min(failures_, kMostDoublings));
  const bool have_moved = test_.HaveMeansMoved(champion().Fit(scope.schema));
  return test_.HasLossRisen() || has_widened || (have_moved && !challenger_ && labels_ >= wait);
}

// A challenger takes only events that are newer than any label so far, so it has all their labels
// in whatever order they come.
void ChampionChallenger::Refresh(const Scope& scope, Progress stream, double independence) {
  independence_ = independence;
  if (challenger_) Judge();

  ForEach([&](Ensemble& ensemble) {
    if (ensemble.Refresh(scope, stream, is_asleep_) && &ensemble == &champion())
      test_.RestartMeans();
  });
  if (is_asleep_ || !SuspectsChange(scope)) return;

  test_ = {};
  if (challenger_ && (labels_ < kSafeLabels || lead_ > kLeadNats / 4)) return;
  challenger_.emplace(forgetting_, newest_).Refresh(scope, stream);
  labels_ = lead_ = 0;
  ++alarms_;
}

void ChampionChallenger::SetAsleep(bool is_asleep) {
  if (std::exchange(is_asleep_, is_asleep) || !is_asleep) return;
  challenger_.reset();
  test_ = {};
  lead_ = 0;
}

void ChampionChallenger::Unlearn(const Schema& schema, const Tile& tile) {
  ForEach([&](Ensemble& ensemble) { ensemble.Unlearn(schema, tile); });
}

void ChampionChallenger::Regroup(const Schema& schema, const Places& classes) {
  ForEach([&](Ensemble& ensemble) { ensemble.Regroup(schema, classes); });
  test_ = {};
}

void ChampionChallenger::LogDensities(const Schema& schema, const Rows& rows, Progress stream,
                                      Effort effort, View<double> densities) {
  champion().LogDensities(schema, rows, effort, densities);
  if (!successor_) return;

  const EnsembleFit& recent = successor_->Fit(schema);
  const EnsembleFit& all = whole_.Fit(schema);
  Indices outside;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (!recent.Covers(rows, row, all)) outside.push_back(row);
  }
  if (outside.empty()) return;

  Matrix earlier(outside.size(), densities.columns);
  whole_.LogDensities(schema, PickedRows(rows, outside).rows(), effort, earlier.view());
  const std::vector<double> from = whole_.Priors(stream, effort);
  const std::vector<double> to = successor_->Priors(stream, effort);
  for (std::size_t k = 0; k < densities.columns; ++k) {
    const double change = std::log(from[k] / to[k]);
    for (std::size_t i = 0; i < outside.size(); ++i)
      densities[outside[i]][k] = earlier[i][k] + change;
  }
}

double ChampionChallenger::FewestEvents() const {
  return (challenger_ ? *challenger_ : successor_ ? *successor_ : whole_).shares().events();
}

Table ChampionChallenger::Describe() const {
  const auto events = [](const std::optional<Ensemble>& ensemble) {
    return ensemble ? ensemble->shares().events() : 0;
  };
  return ValueTable("drift_response", {"alarms", "promotions", "successor_rows", "challenger_rows"},
                    {alarms_, promotions_, events(successor_), events(challenger_)});
}

bool ChampionChallenger::is_drifting() const {
  return failures_ == 0 && (challenger_ || (successor_ && labels_ < kTrialLabels));
}

void ChampionChallenger::Store(const Archive& archive, const Schema& schema) {
  if (archive.loads() && archive.Has("successor/progress")) successor_.emplace(forgetting_);
  if (archive.loads() && archive.Has("challenger/progress")) challenger_.emplace(forgetting_);

  whole_.Store(archive.Part("whole"), schema);
  if (successor_) successor_->Store(archive.Part("successor"), schema);
  if (challenger_) challenger_->Store(archive.Part("challenger"), schema);
  test_.Store(archive.Part("test"));
  archive.Scalars("trial", independence_, alarms_, promotions_, failures_, lead_, labels_, newest_,
                  features_, is_asleep_);
}

}  // namespace efda
