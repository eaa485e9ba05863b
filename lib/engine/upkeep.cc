// Keeps a model's statistics, schema and log in agreement, as events and classes leave it.
#include <utility>

#include "base/error.h"
#include "engine/model.h"

namespace efda {
namespace {

// A log that nobody stores is compacted after so much.
constexpr std::size_t kChurnBytes = 8 * limits::kMebibyte;

}  // namespace

// Calls `visit` with tiles, stamps and all, of remembered events that were learned.
void Model::ForEachTile(const ReplayBatch& events, const std::function<void(const Tile&)>& visit) {
  // The schema has all that it took of them the first time.
  Encoder encoder(events.batch, schema_, [](const Shape&) { return false; });
  std::vector<Refusal> none;
  std::vector<Stamp> stamps;
  while (std::optional<Tile> tile = encoder.Next(none)) {
    if (needs_stamps()) events.AddStamps(*tile, stamps);
    if (tile->rows.size() > 0) visit(*tile);
  }
}

void Model::Settle(ReplayBatches& evicted) {
  for (const ReplayBatch& events : std::exchange(evicted, {})) {
    ForEachTile(events, [this](const Tile& tile) { statistics_.Settle(schema_, tile); });
  }
}

void Model::Trim(double now) {
  const Retention& retention = policy_.retention;
  const std::size_t events = retention.MostEvents(quota_.is_on_disk);
  const std::size_t bytes = retention.MostBytes(quota_.is_on_disk);

  ReplayBatches evicted;
  log_.Trim(
      {std::min(events, quota_.events), std::min(bytes, quota_.log_bytes), now - retention.seconds},
      [&](const Event& event) {
        AddToReplay(event, log_.layout(event).columns, evicted);
        if (evicted.size() > 1) Settle(evicted);
      });
  Settle(evicted);

  if (!quota_.is_on_disk && log_.churn_bytes() > kChurnBytes) CompactLog();
}

void Model::Evict(const Event& event, double now) {
  ReplayBatches evicted;
  if (event.state() == Event::State::kLabelled)
    AddToReplay(event, log_.layout(event).columns, evicted);
  Settle(evicted);
  log_.Remove(event, now);
  log_.CountEvicted(event.state());
}

void Model::ForEachTile(const Walk& walk, const std::function<void(const Tile&)>& visit) {
  ReplayBatches some;
  const auto visit_until = [&](std::size_t left) {
    for (; some.size() > left; some.erase(some.begin())) ForEachTile(some[0], visit);
  };
  walk([&](const Event& event, const Columns& columns) {
    AddToReplay(event, columns, some);
    visit_until(1);
  });
  visit_until(0);
}

Model::Walk Model::Labelled() const {
  return [this](const Visit& visit) {
    log_.ForEach(Event::State::kLabelled,
                 [&](const Event& event) { visit(event, log_.layout(event).columns); });
  };
}

// The events so far all had labels, at the shares of the statistics.
void Model::StartCohorts() {
  if (schema_.numeric_label) return;

  std::vector<double> weights;
  double events = 0;
  for (std::size_t k = 0; k < classifier().classes(); ++k) {
    weights.push_back(timeline_.position * classifier().prior_weight(k));
    events += classifier().recent_events(k);
  }
  for (double& weight : weights) weight /= std::max(events, 1.0);
  monitor_.cohorts.Start({timeline_.position, timeline_.latest}, weights);
}

void Model::Unlearn(const Tile& tile) {
  if (online_) online_->Unlearn(schema_, tile);
  statistics_.Widen(schema_);
  statistics_.Unlearn(tile);
  level_counts_.Count(tile, -1);
}

// For events that are retracted, once their labels have been unlearned.
void Model::Forget(std::span<const Stamp> stamps) {
  level_counts_.EraseUnused(schema_);
  if (online_ && !stamps.empty()) online_->Forget(stamps);
}

void Model::Erase(const Event& event, double now) {
  if (event.serial < log_.state().snapshot && event.state() != Event::State::kWaiting) {
    const Columns& columns = log_.layout(event).columns;
    const bool are_known = !retracted_.empty() && *retracted_.back().columns == columns;
    retracted_.push_back(
        {event.serial, log_.state().next_serial, log_.HistoryOf(event),
         are_known ? retracted_.back().columns : std::make_shared<Columns>(columns)});
  }
  log_.Erase(event, now);
}

void Model::Resettle() {
  statistics_.Resettle(schema_, [this](Classifier& classifier) {
    ForEachTile(Labelled(), [&](const Tile& tile) { classifier.Unlearn(tile); });
  });
}

// Makes the statistics anew from the settled ones and the remembered events. If one of those cannot
// be read, they stay as they are.
void Model::Rebuild(const Walk& walk) {
  const auto learn_remembered = [&](Classifier& classifier) {
    ForEachTile(walk, [&](const Tile& tile) { classifier.Learn(schema_, tile); });
  };
  try {
    statistics_.Rebuild(schema_, learn_remembered);
  } catch (const Error&) {
    statistics_.ForgoRebuild();
  }
  Tidy();
}

// Drops the classes that have no rows, and puts the statistics' classes in the schema's order.
void Model::Tidy() {
  Places classes;
  std::vector<std::string> names;
  for (const std::string& name : schema_.classes().texts()) {
    const bool stays = classifier().Has(classes.size());
    classes.push_back(stays ? static_cast<std::int32_t>(names.size()) : kNone);
    if (stays) names.push_back(name);
  }

  if (names.size() < classes.size()) monitor_.scorecard.Regroup(classes);
  Regroup(classes, names);
}

// Moves the classes in all parts, to these places among `names`.
void Model::Regroup(const Places& classes, const std::vector<std::string>& names) {
  needs_checkpoint_ = true;
  forecaster_.Reset();
  statistics_.Regroup(classes);
  schema_.SetClasses(names);
  statistics_.Widen(schema_);
  if (classes == SamePlaces(classes.size())) return;

  if (online_) online_->Regroup(schema_, classes);
  log_.Regroup(classes);
  monitor_.cohorts.Regroup(classes);
  monitor_.recalibrator.Regroup();
}

}  // namespace efda
