#include "engine/revisions.h"

#include <utility>

namespace efda {
namespace {

bool IsLabelled(const Event& event) { return event.state() == Event::State::kLabelled; }

}  // namespace

// A label of weight 0 is none.
Event Revisions::Relabelling::Changed() const {
  Event changed = event;
  changed.label = weight > 0 ? std::string_view(label) : "";
  changed.weight = weight;
  changed.verdict = verdict;
  return changed;
}

void Revisions::Relabel(std::size_t row, const Event& event, std::string_view label,
                        double weight) {
  relabellings_.push_back({row, event, std::string(label), weight});
}

Served Revisions::ServedOf(const Event& event) {
  std::string_view bytes = event.served;
  Served served = Served::Take(bytes, storage_);
  const Layout& layout = model_.memory.layout(event);
  if (layout.classes) served.classes = &*layout.classes;
  return served;
}

void Revisions::Accept(Relabelling& relabelling, const Labels& label) {
  relabelling.is_accepted = true;
  if (label.classes[0] < 0 || relabelling.event.served.empty()) return;
  relabelling.verdict =
      arrivals_.Judge(ServedOf(relabelling.event), label, !IsLabelled(relabelling.event));
}

void Revisions::LearnLabels() {
  Recollections recollections;
  for (const Relabelling& relabelling : relabellings_) {
    Recollect(relabelling.Changed(), model_.memory.layout(relabelling.event).columns,
              recollections);
  }

  std::span<Relabelling> rest = relabellings_;
  for (const Recollection& events : recollections) {
    const auto accept = [&](std::size_t row, const Labels& label) {
      Accept(rest[row], label);
      return IsLabelled(rest[row].event);
    };
    for (Refusal& refusal : arrivals_.Learn(events, std::cref(accept))) {
      refusal.row = rest[refusal.row].row;
      applied_.refusals.push_back(std::move(refusal));
    }
    rest = rest.subspan(events.batch.rows);
  }
}

void Revisions::Unlearn(const std::vector<Event>& events, bool corrects) {
  Recollections recollections;
  for (const Event& event : events)
    Recollect(event, model_.memory.layout(event).columns, recollections);

  std::span<const Event> rest = events;
  for (const Recollection& some : recollections) {
    model_.ForEachTile(some, [&](Tile tile) {
      tile.corrects = corrects;
      if (model_.online) model_.online->Unlearn(model_.schema, tile);
      model_.statistics.Widen(model_.schema);
      model_.statistics.Unlearn(tile);
      ForEachEvent(tile, [&](std::size_t first, std::size_t count) {
        const Event& event = rest[tile.sources[first]];
        if (event.served.empty() || tile.labels.classes[first] < 0) return;
        model_.monitor.scorecard.Revoke(ServedOf(event), tile.labels.Rows(first, count),
                                        event.verdict);
      });
    });
    rest = rest.subspan(some.batch.rows);
  }
}

// New labels are learned before old ones go, so that a corrected row is never the last of anything
// but its class.
void Revisions::Flush() {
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

  Memory& memory = model_.memory;
  for (std::size_t i = 0; i < relabellings_.size(); ++i) {
    const std::size_t soon = i + Memory::kLookAhead;
    if (soon < relabellings_.size()) memory.Prefetch(relabellings_[soon].event.id);
    memory.Relabel(relabellings_[i].event, relabellings_[i].Changed());
  }
  for (const Event& event : retracted_) memory.Forget(event);
  applied_.retracted += retracted_.size();
  applied_.changed |= !relabellings_.empty() || !retracted_.empty();
  relabellings_.clear();
  retracted_.clear();
  if (corrected.empty() && gone.empty()) return;

  has_unlearned_ = true;
  applied_.exact &= model_.traits().exact;
  if (gone.empty()) return;

  if (model_.statistics.all().forgetting().any()) model_.statistics.Rewind(memory.LatestLabelled());
  model_.forecaster.Outdate();
}

void Revisions::Mend() {
  if (!std::exchange(has_unlearned_, false)) return;
  const Statistics& statistics = model_.statistics;
  if (statistics.NeedsRebuild(model_.schema.shape(),
                              model_.memory.count(Event::State::kLabelled))) {
    return model_.Rebuild();
  }
  for (std::size_t k = 0; k < model_.schema.classes().size(); ++k) {
    if (!statistics.all().Has(k)) return model_.Tidy();
  }
}

}  // namespace efda
