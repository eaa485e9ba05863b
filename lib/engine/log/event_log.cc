// Finding, adding, revising and evicting. log_storage.cc has loading and compaction.
#include "engine/log/event_log.h"

#include <ranges>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "learn/forgetting.h"

namespace efda {
namespace {

using State = Event::State;

// What an event's slot, on disk and in memory, and the index add to it.
constexpr std::size_t kOverheadBytes = 48;

// Serial numbers are indexed and linked by their low 32 bits, so older entries are evicted.
constexpr std::uint64_t kLongestReach = (std::uint64_t{1} << 32) - (1 << 24);

// An entry that closely follows the last one read brings those after it along.
constexpr std::size_t kNearBytes = 4096;
constexpr std::size_t kWindowBytes = 32 * 1024;

bool Is(const Slot& slot, State state) {
  return !slot.revises && slot.state == static_cast<std::uint8_t>(state);
}

std::optional<Event> IfReadable(auto read) try { return read(); } catch (const Error&) {
  return std::nullopt;
}

}  // namespace

Error NotRemembered(std::string_view id) {
  return {Cause::kNotFound,
          "no event {} is remembered: it never came, was retracted, or was evicted", Quoted(id)};
}

void LogState::NoteTime(double time) {
  latest_time = std::max(latest_time, time);
  lateness = std::max(lateness, latest_time - time);
}

void LogState::Regroup(const Places& classes) {
  for (auto& [number, layout] : layouts) {
    if (!layout.classes) layout.classes = SamePlaces(classes.size());
    for (std::int32_t& k : *layout.classes) k = k < 0 ? k : classes[static_cast<std::size_t>(k)];
  }
}

std::size_t EventLog::SegmentOf(std::uint64_t serial) const {
  if (serial >= segments_.back().first()) return segments_.size() - 1;
  const auto after = std::ranges::upper_bound(segments_, serial, {}, &Segment::first);
  return static_cast<std::size_t>(std::max<std::ptrdiff_t>(after - segments_.begin() - 1, 0));
}

EventLog::Place EventLog::Locate(std::uint64_t serial) const {
  Segment& segment = segments_[SegmentOf(serial)];
  return {&segment, segment.Find(serial)};
}

// An event's latest revision, or a revision's event.
EventLog::Place EventLog::Linked(Place place) const {
  const Slot& slot = *place.slot;
  if (slot.link == 0) return {};

  const Place other =
      Locate(slot.revises ? place.serial() - slot.link : place.serial() + slot.link);
  return other && other.slot->revises != slot.revises ? other : Place();
}

// Moves `serial` on to the first entry that matches, or to the end.
template <typename Matches>
EventLog::Place EventLog::Seek(std::uint64_t& serial, Matches matches) const {
  for (Segment& segment : std::span(segments_).subspan(SegmentOf(serial))) {
    for (auto slot = segment.LowerBound(serial); slot != segment.slots.end(); ++slot) {
      const Place place{&segment, &*slot};
      if (!matches(place)) continue;
      serial = place.serial();
      return place;
    }
  }
  serial = state_.next_serial;
  return {};
}

EventLog::Place EventLog::Begin() {
  return Seek(state_.begin, [](Place place) { return place.slot->is_event(); });
}

// In order of their labels.
EventLog::Place EventLog::FirstLabelled(std::uint64_t& serial) const {
  Place event;
  const auto gave_its_label = [&](Place place) {
    if (place.slot->state != static_cast<std::uint8_t>(State::kLabelled)) return false;
    event = place.slot->revises ? Linked(place) : place;
    return event && event.slot->is_event() && event.serial() + event.slot->link == place.serial();
  };
  return Seek(serial, gave_its_label) ? event : Place();
}

Event EventLog::ReadEntry(Place place) const {
  const Blob* blob = place.segment->blob().get();
  const std::size_t offset = place.slot->offset;
  const std::size_t size = place.size();
  Window& window = windows_[place.slot->revises];

  const auto [last_blob, last_end] = std::exchange(window.last_end, {blob, offset + size});
  const auto is_in_window = [&] {
    return blob != nullptr && window.blob == blob && offset >= window.offset &&
           offset + size <= window.offset + window.slice.bytes.size();
  };
  if (blob != nullptr && blob == last_blob && offset - last_end < kNearBytes && !is_in_window()) {
    window = {blob, offset, place.segment->Read(offset, size + kWindowBytes), window.last_end};
  }

  Slice slice = is_in_window() ? window.slice : place.segment->Read(offset, size);
  if (is_in_window()) slice.bytes = slice.bytes.substr(offset - window.offset, size);
  Event entry = TakeEntry(slice.bytes);
  entry.buffers[0] = std::move(slice.buffer);
  return entry;
}

// For one that cannot be read, a later one that can: so a failing disk makes no event older.
std::optional<Event> EventLog::FirstReadable(Place place) const {
  std::uint64_t serial = place.serial();
  for (std::uint64_t step = 1; place; step *= 2) {
    if (std::optional<Event> entry = IfReadable([&] { return ReadEntry(place); })) return entry;
    place = Seek(serial += step, [](Place later) { return later.slot->is_event(); });
  }
  return std::nullopt;
}

Event EventLog::Read(Place place) const {
  Event event = ReadEntry(place);
  if (const Place latest = Linked(place)) {
    Event revision = ReadEntry(latest);
    event.Revise(revision);
    event.buffers[1] = std::move(revision.buffers[0]);
  }

  if (event.serial != place.serial() || !Is(*place.slot, event.state())) {
    throw Error(Cause::kInvalid, "a remembered event does not match its index");
  }
  return event;
}

std::optional<Event> EventLog::At(std::uint64_t serial) const {
  const Place place = Locate(serial);
  return place && place.slot->is_event() ? std::optional(Read(place)) : std::nullopt;
}

// Whether `matches` holds for any event that may have this id.
template <typename Matches>
bool EventLog::AnyUnder(std::string_view id, Matches matches) const {
  const std::uint64_t hash = HashOfId(id);
  return index_.Any(static_cast<std::uint32_t>(hash), [&](std::uint32_t low) {
    const auto age = static_cast<std::uint32_t>(state_.next_serial - low);
    const Place place = Locate(state_.next_serial - age);
    return place && place.slot->is_event() && place.slot->check == hash >> 32 && matches(place);
  });
}

std::optional<Event> EventLog::Find(std::string_view id) const {
  std::optional<Event> found;
  AnyUnder(id, [&](Place place) {
    if (Event event = Read(place); event.id == id) found = std::move(event);
    return found.has_value();
  });
  return found;
}

// The kernel reads ahead by itself for events that come in order.
void EventLog::ReadAhead(std::string_view id) const {
  AnyUnder(id, [this](Place place) {
    const std::uint64_t step = place.serial() - std::exchange(last_read_ahead_, place.serial());
    if (step > kNearBytes / place.size() && place.segment->blob()) {
      place.segment->blob()->ReadAhead(place.slot->offset, place.size());
    }
    return true;
  });
}

bool EventLog::Has(std::string_view id) const {
  if (!index_.Any(static_cast<std::uint32_t>(HashOfId(id)), [](auto) { return true; }))
    return false;
  try {
    return Find(id).has_value();
  } catch (const Error&) {
    return true;
  }
}

template <typename Matches>
std::optional<Event> EventLog::First(std::uint64_t& serial, std::uint64_t end,
                                     Matches matches) const {
  const auto ends = [&](Place place) { return place.serial() >= end || matches(*place.slot); };
  for (Place place; (place = Seek(serial, ends)) && serial < end;) {
    ++serial;
    if (std::optional<Event> event = IfReadable([&] { return Read(place); })) return event;
  }
  return std::nullopt;
}

std::optional<Event> EventLog::FirstEvent(std::uint64_t& serial) const {
  return First(serial, UINT64_MAX, [](const Slot& slot) { return slot.is_event(); });
}

std::optional<Event> EventLog::FirstPending(std::uint64_t& serial, std::uint64_t end) const {
  return First(serial, end, [](const Slot& slot) { return Is(slot, State::kPending); });
}

std::optional<Event> EventLog::FirstUnlabelled(std::uint64_t& serial) const {
  return First(serial, UINT64_MAX,
               [](const Slot& slot) { return slot.is_event() && !Is(slot, State::kLabelled); });
}

History EventLog::HistoryOf(const Event& event) const {
  const Place place = Locate(event.serial);
  History history;
  history.Add(ReadEntry(place));
  if (const Place latest = Linked(place)) {
    Event revision = ReadEntry(latest);
    history.Add(std::exchange(revision.values, {}));
    history.Add(revision);
  }
  return history;
}

void EventLog::ForEachChangedSince(std::uint64_t serial, const Visit& visit) const {
  const std::uint64_t first = serial;
  Place event;
  const auto is_change = [&](Place place) {
    event = place.slot->revises ? Linked(place) : place;
    if (!event || !event.slot->is_event()) return false;
    return !place.slot->revises ||
           (event.serial() < first && event.serial() + event.slot->link == place.serial());
  };
  for (; Seek(serial, is_change); ++serial) visit(Read(event));
}

void EventLog::ForEach(State state, const Visit& visit, std::size_t most) const {
  std::size_t skipped = count(state) - std::min(most, count(state));
  const auto is_wanted = [&](Place place) {
    return Is(*place.slot, state) && (skipped == 0 || skipped-- == 0);
  };
  for (std::uint64_t serial = state_.begin; const Place place = Seek(serial, is_wanted); ++serial) {
    visit(Read(place));
  }
}

std::optional<double> EventLog::Oldest(State state) const {
  const auto which = static_cast<std::size_t>(state);
  if (counts_[which] == 0) return std::nullopt;

  const Place place =
      state == State::kLabelled
          ? FirstLabelled(cursors_[which])
          : Seek(cursors_[which], [state](Place at) { return Is(*at.slot, state); });
  auto& oldest = oldest_[which];
  if (!oldest || oldest->first != place.serial()) {
    const std::optional<Event> entry = FirstReadable(place);
    if (!entry) return std::nullopt;
    oldest.emplace(entry->serial, entry->received);
  }
  return oldest->second;
}

// Positions rise in order of arrival, and times nearly do, so the search soon ends.
Stamp EventLog::LatestLabelled() const {
  Stamp latest{-HUGE_VAL, -HUGE_VAL};
  if (count(State::kLabelled) == 0) return latest;

  for (Segment& segment : std::views::reverse(segments_)) {
    for (Slot& slot : std::views::reverse(segment.slots)) {
      if (!Is(slot, State::kLabelled)) continue;
      const std::optional<Event> event = IfReadable([&] { return ReadEntry({&segment, &slot}); });
      if (!event) continue;
      latest = Later(latest, event->stamp);
      if (event->stamp.time + state_.lateness <= latest.time) return latest;
    }
  }
  return latest;
}

std::size_t EventLog::index_bytes() const {
  return index_.bytes() + slots_ * sizeof(Slot) + segments_.size() * sizeof(Segment) +
         segments_.back().size();
}

void EventLog::Seal() {
  segments_.back().Seal();
  stored_tail_.reset();

  // A log that is written fast will fill the next as well.
  const std::size_t size = segments_.back().blob()->size();
  const std::size_t slots = segments_.back().slots.size();
  segments_.emplace_back(state_.next_serial, size + size / 8).slots.reserve(slots);
}

void EventLog::Append(const Event& entry, Slot slot) {
  if (!segments_.back().Fits(entry.serial)) Seal();

  Segment& tail = segments_.back();
  tail.Append(entry, slot);
  churn_bytes_ += tail.SizeOf(tail.slots.back());
  unstored_bytes_ += tail.SizeOf(tail.slots.back());
  ++slots_;
  ++state_.next_serial;
}

// No earlier layout has had the next serial number.
std::uint64_t EventLog::AddLayout(Layout layout) {
  const std::uint64_t number = state_.next_serial + 1;
  const std::string encoded = EncodeColumns(layout.columns);
  state_.layouts[number] = std::move(layout);
  Append({.serial = state_.next_serial,
          .layout = number,
          .values = encoded,
          .entry = Event::Entry::kLayout},
         {});
  return number;
}

std::uint64_t EventLog::LayoutFor(const Columns& columns) {
  const auto [entry, is_new] = open_layouts_.try_emplace(columns);
  if (is_new) entry->second = AddLayout({columns});
  return entry->second;
}

// Adds an event to the totals, or with -1 takes it out.
void EventLog::Count(Place event, int sign) {
  const Place revision = Linked(event);
  const std::size_t bytes = event.size() + kOverheadBytes + (revision ? revision.size() : 0);
  counts_[event.slot->state] += static_cast<std::size_t>(sign);
  bytes_ += static_cast<std::size_t>(sign) * bytes;
}

void EventLog::Add(Event& event) {
  event.serial = state_.next_serial;
  const Slot slot = Slot::Of(event);
  Append(event, slot);
  if (!slot.is_event()) return;

  index_.Insert(slot.hash, static_cast<std::uint32_t>(event.serial));
  Count({&segments_.back(), &segments_.back().slots.back()}, 1);
  nothing_expires_before_ = std::min(nothing_expires_before_, event.received);
  if (event.layout != 0) state_.NoteTime(event.stamp.time);
}

void EventLog::Discard(Place place) {
  if (!place || place.slot->is_garbage()) return;

  place.slot->state = Slot::kGone;
  if (place.slot->revises) place.slot->link = 0;
  place.segment->garbage += place.size();
  churn_bytes_ += place.size();
}

// Its revision stays until its own entry has gone, which would otherwise count again.
void EventLog::Drop(Place event) {
  index_.Erase(event.slot->hash, static_cast<std::uint32_t>(event.serial()));
  Discard(event);
}

void EventLog::Revise(Event entry, const Event& event, double now) {
  entry.serial = state_.next_serial;
  entry.target = event.serial;
  entry.received = entry.stamp.time = now;
  const Slot slot = Slot::Of(entry);
  Append(entry, slot);

  const Place place = Locate(event.serial);
  Count(place, -1);
  Discard(Linked(place));
  place.slot->link = slot.link;
  if (slot.state == Slot::kGone) return Drop(place);

  place.slot->state = slot.state;
  Count(place, 1);
  if (event.state() != State::kLabelled) {
    cursors_[slot.state] = std::min(cursors_[slot.state], event.serial);
  }
}

// A revision passes on those before it that a snapshot may have seen.
void EventLog::Relabel(const Event& changed, double now) {
  History earlier;
  if (const Place latest = state_.snapshot > 0 ? Linked(Locate(changed.serial)) : Place()) {
    if (std::optional<Event> revision = IfReadable([&] { return ReadEntry(latest); })) {
      earlier.Add(std::exchange(revision->values, {}));
      if (revision->serial < state_.snapshot) earlier.Add(*revision);
    }
  }

  Event revision{.layout = std::min<std::uint64_t>(changed.layout, 1),
                 .values = earlier.entries(),
                 .entry = Event::Entry::kRevision};
  revision.Revise(changed);
  state_.default_labels += changed.is_default ? 1 : 0;
  Revise(std::move(revision), changed, now);
}

void EventLog::Remove(const Event& event, double now) {
  Revise({.entry = Event::Entry::kRemoval}, event, now);
}

void EventLog::Erase(const Event& event, double now) {
  state_.unpurged.insert(event.serial);
  if (const Place revision = Linked(Locate(event.serial)))
    state_.unpurged.insert(revision.serial());
  Revise({.erases = true, .entry = Event::Entry::kRemoval}, event, now);
}

// An event that cannot be read has to go all the same.
void EventLog::Evict(Place event, const Visit& evict) {
  std::optional<Event> labelled;
  if (Is(*event.slot, State::kLabelled)) labelled = IfReadable([&] { return Read(event); });

  ++state_.evicted[event.slot->state];
  Count(event, -1);
  Drop(event);
  if (labelled) evict(*labelled);
}

void EventLog::Trim(const Bounds& bounds, const Visit& evict) {
  const auto is_too_old = [&](Place event) {
    const std::optional<Event> entry = FirstReadable(event);
    if (entry && entry->serial == event.serial()) nothing_expires_before_ = entry->received;
    return (entry && entry->received < bounds.earliest) ||
           state_.next_serial - event.serial() > kLongestReach;
  };
  if (nothing_expires_before_ < bounds.earliest ||
      state_.next_serial - state_.begin > kLongestReach) {
    Place event;
    while ((event = Begin()) && is_too_old(event)) Evict(event, evict);
    if (!event) nothing_expires_before_ = HUGE_VAL;
  }

  while (size() > bounds.events || (bytes_ > bounds.bytes && size() > 0)) {
    const Place labelled =
        count(State::kLabelled) > 0 ? FirstLabelled(state_.labelled_begin) : Place();
    const Place event = labelled ? labelled : Begin();
    if (std::cmp_greater(&event.segment->slots.back() - event.slot, kLookAhead)) {
      index_.Prefetch(event.slot[kLookAhead].hash);
    }
    Evict(event, evict);
    (labelled ? state_.labelled_begin : state_.begin) += 1;
  }
}

void EventLog::Regroup(const Places& classes) {
  open_layouts_.clear();
  state_.Regroup(classes);
}

void EventLog::RestoreClasses(const LogState& earlier, std::size_t count, const Places& classes) {
  if (classes != SamePlaces(count)) Regroup(classes);
  for (auto& [number, layout] : state_.layouts) {
    const auto then = earlier.layouts.find(number);
    if (then == earlier.layouts.end() || !layout.classes) continue;
    layout.classes = then->second.classes.value_or(SamePlaces(count));
  }
}

}  // namespace efda
