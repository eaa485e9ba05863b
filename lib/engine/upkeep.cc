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
void Model::ForEachTile(const Recollection& events, const std::function<void(const Tile&)>& visit) {
  // The schema has all that it took of them the first time.
  Encoder encoder(events.batch, schema_, [](const Shape&) { return false; });
  std::vector<Refusal> none;
  std::vector<Stamp> stamps;
  while (std::optional<Tile> tile = encoder.Next(none)) {
    if (needs_stamps()) events.AddStamps(*tile, stamps);
    if (tile->rows.size() > 0) visit(*tile);
  }
}

void Model::Settle(Recollections& evicted) {
  for (const Recollection& events : std::exchange(evicted, {})) {
    ForEachTile(events, [this](const Tile& tile) { statistics_.Settle(schema_, tile); });
  }
}

void Model::Trim(double now) {
  const Retention& retention = policy_.retention;
  const std::size_t events = retention.MostEvents(quota_.is_on_disk);
  const std::size_t bytes = retention.MostBytes(quota_.is_on_disk);

  Recollections evicted;
  log_.Trim(
      {std::min(events, quota_.events), std::min(bytes, quota_.log_bytes), now - retention.seconds},
      [&](const Event& event) {
        Recollect(event, log_.layout(event).columns, evicted);
        if (evicted.size() > 1) Settle(evicted);
      });
  Settle(evicted);

  if (!quota_.is_on_disk && log_.churn_bytes() > kChurnBytes) CompactLog();
}

void Model::Evict(const Event& event, double now) {
  Recollections evicted;
  if (event.state() == Event::State::kLabelled)
    Recollect(event, log_.layout(event).columns, evicted);
  Settle(evicted);
  log_.Remove(event, now);
  log_.CountEvicted(event.state());
}

// Makes the statistics anew from the settled ones and the remembered events. If one of those cannot
// be read, they stay as they are.
void Model::Rebuild() {
  const auto learn_remembered = [this](Classifier& classifier) {
    Recollections some;
    const auto learn_until = [&](std::size_t left) {
      for (; some.size() > left; some.erase(some.begin())) {
        ForEachTile(some[0], [&](const Tile& tile) { classifier.Learn(schema_, tile); });
      }
    };
    log_.ForEach(Event::State::kLabelled, [&](const Event& event) {
      Recollect(event, log_.layout(event).columns, some);
      learn_until(1);
    });
    learn_until(0);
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
  monitor_.recalibrator.Regroup();
}

}  // namespace efda
