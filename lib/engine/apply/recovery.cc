// Applies again the entries that came after a checkpoint. They go the way that they first went, and
// so are logged anew. Nothing is evicted meanwhile, unless a later entry shows that it had been.
#include <absl/container/flat_hash_map.h>

#include "base/error.h"
#include "engine/apply/applier.h"

namespace efda {
namespace {

using Entry = Event::Entry;

bool IsNewEvent(const Event& entry) { return entry.entry == Entry::kEvent && entry.layout != 0; }

}  // namespace

struct Model::Applier::Recovery {
  std::uint64_t first_serial = 0;
  std::map<std::uint64_t, Layout> layouts;
  absl::flat_hash_map<std::uint64_t, std::string> ids;  // By the serial numbers that they had.
};

void Model::Applier::Recover(Model& model, const LogContents& later) {
  Recovery recovery{model.log().state().next_serial, model.log().state().layouts};
  const Sink ignore = [](const Scored&) {};
  std::vector<Event> batch;
  const auto redo_batch = [&] {
    if (batch.empty()) return;
    const std::chrono::duration<double> received(batch[0].received);
    Applier applier(model, duration_cast<Time>(received), ignore, {.logs_all = true});
    applier.now_ = received.count();
    applier.Redo(std::exchange(batch, {}), recovery);
    std::move(applier).Finish();
    if (!model.monitor_.cohorts.delays_differ()) {
      model.monitor_.cohorts.reviewed = model.log_.state().next_serial;
    }
    model.needs_checkpoint_ = true;
  };

  const auto redo = [&](const Slice& slice) {
    for (std::string_view rest = slice.bytes; !rest.empty();) {
      Event entry = TakeEntry(rest);
      if (entry.serial < recovery.first_serial) continue;
      if (entry.entry == Entry::kLayout) {
        recovery.layouts[entry.layout] = {DecodeColumns(entry.values)};
        continue;
      }

      if (!batch.empty() && batch[0].received != entry.received) redo_batch();
      entry.buffers[0] = slice.buffer;
      batch.push_back(std::move(entry));
    }
  };
  for (const std::shared_ptr<Blob>& blob : later.segments) {
    const Segment segment(blob);
    redo(segment.Read(0, segment.size()));
  }
  redo({.bytes = later.tail});
  redo_batch();
}

void Model::Applier::Redo(std::span<const Event> entries, Recovery& recovery) {
  model_.forecaster_.StartBatch(subject_, time_, entries.size());
  while (!entries.empty()) {
    ids_.clear();
    const bool revises = entries[0].entry != Entry::kEvent;
    entries =
        entries.subspan(revises ? RedoRevisions(entries, recovery) : RedoEvents(entries, recovery));
  }
}

std::size_t Model::Applier::RedoRevisions(std::span<const Event> entries, Recovery& recovery) {
  std::size_t count = 0;
  for (; count < entries.size() && entries[count].entry != Entry::kEvent; ++count) {
    const Event& entry = entries[count];
    std::optional<Event> event = entry.target < recovery.first_serial
                                     ? model_.log().At(entry.target)
                                     : model_.log().Find(recovery.ids[entry.target]);
    if (!event) throw Error(Cause::kInvalid, "a remembered event is missing");
    if (count == kMostRevisions || !ids_.emplace(event->id.data(), event->id.size()).second) break;

    if (entry.entry == Entry::kRemoval) {
      retracted_.emplace_back(std::move(*event)).erases = entry.erases;
    } else {
      relabellings_.push_back(
          {count, std::move(*event), std::string(entry.label), entry.weight, entry.is_default});
    }
  }
  Flush();
  return count;
}

// Takes a label that waits, or a stretch of events that all have ids or all lack them.
std::size_t Model::Applier::RedoEvents(std::span<const Event> entries, Recovery& recovery) {
  const bool remembers = !entries[0].id.empty();
  const auto note_id = [&](const Event& entry) {
    recovery.ids[entry.serial] = entry.id;
    if (const std::optional<Event> earlier = model_.log().Find(entry.id))
      model_.Evict(*earlier, now_);
  };
  if (!IsNewEvent(entries[0])) {
    note_id(entries[0]);
    Wait(entries[0].id, entries[0].label, entries[0].weight);
    return 1;
  }

  ReplayBatches replays;
  std::string served;
  std::size_t count = 0;
  for (const Event& entry : entries) {
    if (!IsNewEvent(entry) || entry.id.empty() == remembers) break;
    if (remembers && !ids_.emplace(entry.id.data(), entry.id.size()).second) break;
    if (remembers) note_id(entry);

    const auto layout = recovery.layouts.find(entry.layout);
    if (layout == recovery.layouts.end()) throw Error(Cause::kInvalid, "an event has no columns");
    AddToReplay(entry, layout->second.columns, replays);
    Batch& batch = replays.back().batch;
    if (remembers) batch.ids.Add(entry.id);
    batch.times.push_back(entry.has_own_time() ? entry.stamp.time : NAN);
    served += entry.served;
    ++count;
  }

  Mend();
  served_ = served;
  for (const ReplayBatch& events : replays) {
    events.batch.Check();
    Take(events.batch, 0, remembers);
  }
  served_ = {};
  return count;
}

}  // namespace efda
