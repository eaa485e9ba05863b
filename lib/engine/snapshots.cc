// A snapshot is a model's state, and a place in its log. The log keeps the labels that its events
// had there, so the two together are the model as it was.
#include <utility>

#include "base/error.h"
#include "engine/model.h"

namespace efda {
namespace {

using State = Event::State;

// A snapshot is made anew from so many labelled events at most. With more, a rollback does that.
constexpr std::uint64_t kMostRelearned = 20'000;

// Where each of some classes is among others.
Places PlacesAmong(const Vocabulary& some, const Vocabulary& others) {
  Places places;
  for (const std::string& name : some.texts()) places.push_back(others.Find(name));
  return places;
}

// The serial numbers of the events that had other labels then, and of the labels that have come to
// wait. It counts them, and adds the new events to the cohorts of that time.
std::vector<std::uint64_t> ChangedSince(const EventLog& log, std::uint64_t serial, Cohorts& cohorts,
                                        Undone& undone) {
  std::vector<std::uint64_t> changed;
  log.ForEachChangedSince(serial, [&](const Event& event) {
    if (event.state() == State::kWaiting) {
      ++undone.waiting;
      return changed.push_back(event.serial);
    }

    if (event.serial >= serial && cohorts.has_started()) cohorts.AddEvent(event.stamp);
    const History history = log.HistoryOf(event);
    const Event then = history.AsOf(serial);
    if (then.label == event.label && then.weight == event.weight && then.verdict == event.verdict) {
      return;
    }
    changed.push_back(event.serial);
    if (then.label != event.label) ++(then.label.empty() ? undone.labels : undone.corrections);
  });
  return changed;
}

}  // namespace

ModelState Model::TakeSnapshot() {
  log_.NoteSnapshot();
  needs_checkpoint_ = true;
  return Save();
}

Model Model::WithoutLog(ModelState snapshot) {
  Model model(snapshot.spec);
  snapshot.statistics.Trust();
  snapshot.monitor.Trust();
  model.Load(snapshot, snapshot.labelled > 0);
  return model;
}

// Not all of them, if some have been evicted.
void Model::ForEachLabelledAsOf(std::uint64_t serial, const Model::Visit& visit) const {
  for (const State state : {State::kLabelled, State::kPending}) {
    log_.ForEach(state, [&](const Event& event) {
      if (event.serial >= serial) return;
      const History history = log_.HistoryOf(event);
      const Event then = history.AsOf(serial);
      if (then.state() == State::kLabelled) visit(then, log_.layout(event).columns);
    });
  }
}

bool Model::HasErasuresFor(std::uint64_t snapshot) const {
  return std::ranges::any_of(retracted_, [snapshot](const Retracted& event) {
    return event.serial < snapshot && snapshot <= event.removal;
  });
}

ModelState Model::Erased(ModelState snapshot) const {
  LogState log = snapshot.log.value();
  std::uint64_t labelled = snapshot.labelled;
  bool needs_rebuild = snapshot.needs_rebuild;
  Model earlier = WithoutLog(std::move(snapshot));
  const Vocabulary classes = earlier.schema_.classes();

  ReplayBatches learned;
  std::vector<Stamp> stamps;
  for (const Retracted& retracted : retracted_) {
    if (log.next_serial <= retracted.serial || retracted.removal < log.next_serial) continue;
    const Event then = retracted.history.AsOf(log.next_serial);
    stamps.push_back(then.stamp);
    if (then.state() != State::kLabelled) continue;
    AddToReplay(then, *retracted.columns, learned);
    --labelled;
  }
  for (const ReplayBatch& events : learned) {
    earlier.ForEachTile(events, [&](const Tile& tile) { earlier.Unlearn(tile); });
  }
  earlier.Forget(stamps);

  needs_rebuild |= earlier.statistics_.NeedsRebuild(earlier.schema_.shape(), labelled);
  if (needs_rebuild && log_.size() <= kMostRelearned) {
    std::uint64_t left = 0;
    ForEachLabelledAsOf(log.next_serial, [&](auto&&...) { ++left; });
    if (left == labelled) {
      earlier.Rebuild([&](const Visit& visit) { ForEachLabelledAsOf(log.next_serial, visit); });
      needs_rebuild = false;
    }
  }
  earlier.Tidy();
  if (earlier.schema_.classes().size() < classes.size()) {
    log.Regroup(PlacesAmong(classes, earlier.schema_.classes()));
  }

  snapshot = earlier.SaveParts(labelled > 0);
  snapshot.log = log;
  snapshot.labelled = labelled;
  snapshot.needs_rebuild = needs_rebuild;
  return snapshot;
}

Undone Model::RollBack(ModelState snapshot, Time now) {
  const LogState log = snapshot.log.value();
  const std::uint64_t serial = log.next_serial;
  const std::uint64_t labelled = snapshot.labelled;
  const bool needs_rebuild = snapshot.needs_rebuild;
  Model earlier = WithoutLog(std::move(snapshot));
  for (const Feature& feature : schema_.features()) {
    if (!earlier.schema_.closed || earlier.schema_.Find(feature.name) != nullptr) continue;
    FindKind(spec_.kind).Declare(feature.name, feature.type, earlier.schema_);
  }

  // All is read before anything is changed.
  Undone undone{.learned_before = classifier().learned()};
  if (!earlier.monitor_.cohorts.has_started() && log_.size() > 0) earlier.StartCohorts();
  const auto changed = ChangedSince(log_, serial, earlier.monitor_.cohorts, undone);
  for (const std::uint64_t own : changed) {
    const Event event = log_.At(own).value();
    if (event.state() == State::kWaiting) {
      log_.Remove(event, Seconds(now));
    } else {
      const History history = log_.HistoryOf(event);
      log_.Relabel(history.AsOf(serial), Seconds(now));
    }
  }

  log_.RestoreClasses(log, earlier.schema_.classes().size(),
                      PlacesAmong(schema_.classes(), earlier.schema_.classes()));
  earlier.statistics_.Succeed(statistics_);
  schema_ = std::move(earlier.schema_);
  statistics_ = std::move(earlier.statistics_);
  online_ = std::move(earlier.online_);
  monitor_ = std::move(earlier.monitor_);
  level_counts_ = std::move(earlier.level_counts_);
  statistics_.Widen(schema_);
  statistics_.NoteChange(Seconds(now));
  forecaster_.Reset();
  deadlines_ = {};
  needs_checkpoint_ = true;

  if (log_.count(State::kLabelled) != labelled) Resettle();
  if (needs_rebuild) Rebuild();
  undone.learned = classifier().learned();
  return undone;
}

bool Model::TakePending(const Model& source, std::uint64_t& serial, std::size_t most_bytes) {
  const Places classes = PlacesAmong(source.schema_.classes(), schema_.classes());
  CheckLayouts(source.log_.state(), schema_, source.schema_.classes().size());
  needs_checkpoint_ = true;

  std::map<std::uint64_t, std::uint64_t> layouts{{0, 0}};
  for (std::size_t bytes = 0; bytes < most_bytes;) {
    std::optional<Event> event = source.log_.FirstUnlabelled(serial);
    if (!event) return true;
    bytes += EntrySize(*event);
    if (log_.Has(event->id)) continue;

    const auto [layout, is_new] = layouts.try_emplace(event->layout);
    if (is_new) {
      const Layout& theirs = source.log_.layout(*event);
      Places moved = theirs.classes.value_or(SamePlaces(classes.size()));
      for (std::int32_t& k : moved) k = k < 0 ? k : classes[static_cast<std::size_t>(k)];
      layout->second = log_.AddLayout({theirs.columns, std::move(moved)});
    }

    event->layout = layout->second;
    if (event->state() == State::kPending) {
      if (!monitor_.cohorts.has_started()) StartCohorts();
      event->stamp.position = ++timeline_.position;
      timeline_.Note(event->stamp.time, event->has_own_time());
      if (monitor_.cohorts.has_started()) monitor_.cohorts.AddEvent(event->stamp);
    }
    log_.Add(*event);
  }
  return false;
}

}  // namespace efda
