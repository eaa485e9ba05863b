// Gives labels to the events of the log, corrects those, and takes them back.
#include <utility>

#include "engine/apply/applier.h"

namespace efda {
namespace {

bool IsLabelled(const Event& event) { return event.state() == Event::State::kLabelled; }

}  // namespace

// A label of weight 0 is none.
Event Model::Applier::Relabelling::Changed() const {
  Event changed = event;
  changed.label = weight > 0 ? std::string_view(label) : "";
  changed.weight = weight;
  changed.verdict = verdict;
  changed.is_default = is_default;
  return changed;
}

void Model::Applier::LearnLabels(const ReplayBatch& events, std::span<Relabelling> relabellings) {
  Encoder encoder(events.batch, model_.schema_, Fits());
  std::vector<Refusal> refusals;
  Cohorts& cohorts = model_.monitor_.cohorts;
  while (std::optional<Tile> tile = NextTile(encoder, refusals)) {
    if (model_.needs_stamps()) events.AddStamps(*tile, stamps_);

    std::size_t start = 0;  // Of a stretch of first labels, or of corrections.
    const auto learn_until = [&](std::size_t end) {
      LearnInRuns(tile->Slice(start, end - start), /*remembered=*/true, nullptr);
      start = end;
    };
    ForEachEvent(*tile, [&](std::size_t first, std::size_t count) {
      Relabelling& own = relabellings[tile->sources[first]];
      const bool corrects = IsLabelled(own.event);
      own.is_accepted = true;
      if (tile->labels.classes[first] >= 0 && cohorts.has_started()) {
        cohorts.AddLabel(own.event.stamp.position, tile->labels.Rows(first, count), 1);
        cohorts.AddDelay(own.event.stamp.position, tile->labels.Rows(first, count), corrects);
      }
      if (tile->labels.classes[first] >= 0 && !own.event.served.empty()) {
        own.verdict = Judge(ServedOf(own.event), tile->labels.Rows(first, count), !corrects);
      }

      if (corrects != tile->corrects) learn_until(first);
      tile->corrects = corrects;
    });
    learn_until(tile->rows.size());
  }

  for (Refusal& refusal : refusals) {
    refusal.row = relabellings[refusal.row].row;
    applied_.refusals.push_back(std::move(refusal));
  }
}

void Model::Applier::LearnLabels() {
  ReplayBatches replays;
  for (const Relabelling& relabelling : relabellings_) {
    AddToReplay(relabelling.Changed(), model_.log_.layout(relabelling.event).columns, replays);
  }

  std::span<Relabelling> rest = relabellings_;
  for (const ReplayBatch& events : replays) {
    LearnLabels(events, rest);
    rest = rest.subspan(events.batch.rows);
  }
}

void Model::Applier::Unlearn(const std::vector<Event>& events, bool corrects) {
  ReplayBatches replays;
  for (const Event& event : events) AddToReplay(event, model_.log_.layout(event).columns, replays);

  std::span<const Event> rest = events;
  for (const ReplayBatch& some : replays) {
    model_.ForEachTile(some, [&](Tile tile) {
      tile.corrects = corrects;
      model_.Unlearn(tile);
      ForEachEvent(tile, [&](std::size_t first, std::size_t count) {
        const Event& event = rest[tile.sources[first]];
        const Labels label = tile.labels.Rows(first, count);
        Monitor& monitor = model_.monitor_;
        if (label.classes[0] < 0) return;
        if (monitor.cohorts.has_started())
          monitor.cohorts.AddLabel(event.stamp.position, label, -1);
        if (!event.served.empty()) monitor.scorecard.Revoke(ServedOf(event), label, event.verdict);
      });
    });
    rest = rest.subspan(some.batch.rows);
  }
}

// New labels are learned before old ones go, so that a corrected row is never the last of anything
// but its class.
void Model::Applier::Flush() {
  if (relabellings_.empty() && retracted_.empty()) return;
  LearnLabels();
  std::erase_if(relabellings_, [](const Relabelling& entry) { return !entry.is_accepted; });

  std::vector<Event> corrected;
  std::vector<Event> gone;
  std::ranges::copy_if(retracted_, std::back_inserter(gone), IsLabelled);
  for (const Relabelling& entry : relabellings_) {
    if (IsLabelled(entry.event)) (entry.weight > 0 ? corrected : gone).push_back(entry.event);
    applied_.corrected += IsLabelled(entry.event) ? 1 : 0;
    applied_.learned += !IsLabelled(entry.event) && entry.weight > 0 ? 1 : 0;
  }
  Unlearn(corrected, /*corrects=*/true);
  Unlearn(gone, /*corrects=*/false);

  for (const Relabelling& entry : relabellings_) model_.log_.Relabel(entry.Changed(), now_);
  std::vector<Stamp> stamps;
  for (const Event& event : retracted_) {
    event.erases ? model_.Erase(event, now_) : model_.log_.Remove(event, now_);
    if (event.state() == Event::State::kWaiting) continue;
    stamps.push_back(event.stamp);
    if (model_.monitor_.cohorts.has_started())
      model_.monitor_.cohorts.RemoveEvent(event.stamp.position);
  }
  model_.Forget(stamps);
  applied_.retracted += retracted_.size();
  relabellings_.clear();
  retracted_.clear();
  if (corrected.empty() && gone.empty()) return;

  has_unlearned_ = true;
  applied_.exact &= model_.traits().exact;
  if (gone.empty()) return;

  if (model_.statistics_.all().forgetting().any())
    model_.statistics_.Rewind(model_.log_.LatestLabelled());
  model_.forecaster_.Outdate();
}

// Must follow before the model scores or ends its batch: makes good what unlearning has cost.
void Model::Applier::Mend() {
  if (!std::exchange(has_unlearned_, false)) return;
  const Statistics& statistics = model_.statistics_;
  if (statistics.NeedsRebuild(model_.schema_.shape(), model_.log_.count(Event::State::kLabelled))) {
    return model_.Rebuild();
  }
  for (std::size_t k = 0; k < model_.schema_.classes().size(); ++k) {
    if (!statistics.all().Has(k)) return model_.Tidy();
  }
}

}  // namespace efda
