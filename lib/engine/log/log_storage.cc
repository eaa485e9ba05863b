// Loading, checking and compacting an event log, and what of it is to be stored.
#include <set>
#include <utility>

#include <absl/container/flat_hash_set.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "engine/log/bytes.h"
#include "engine/log/event_log.h"
#include "engine/quality/served.h"

namespace efda {
namespace {

// A shorter tail is cheaper to add to than to make a file of.
constexpr std::size_t kSmallBytes = limits::kMebibyte / 4;

// By one compaction. The rest waits for the next.
constexpr std::size_t kMostRewrittenBytes = 16 * limits::kMebibyte;

Error Disordered() { return {Cause::kInvalid, "the remembered events are out of order"}; }

}  // namespace

EventLog::EventLog(LogState state, LogContents& contents) : state_(std::move(state)) {
  const std::uint64_t next = state_.next_serial;
  if (next >> 62 != 0 || std::max(state_.begin, state_.labelled_begin) > next ||
      (!state_.layouts.empty() && state_.layouts.rbegin()->first > next) ||
      std::isnan(state_.latest_time + state_.lateness)) {
    throw Disordered();
  }

  TakeSegments(contents);
  ApplyRevisions();
  IndexEvents();
  DropUnusedLayouts();
  DropPurged();
  for (const auto& [number, layout] : state_.layouts) {
    if (!layout.classes) open_layouts_.emplace(layout.columns, number);
  }
  churn_bytes_ = 0;
}

// The segment that was open at the checkpoint is opened again, with the entries that it had then.
void EventLog::TakeSegments(LogContents& contents) {
  std::uint64_t end = 0;
  std::size_t whole = 0;
  std::optional<Segment> first_later;
  for (const std::shared_ptr<Blob>& blob : contents.segments) {
    Segment segment(blob);
    if (segment.first() < end) throw Disordered();
    end = segment.SerialOf(segment.slots.back()) + 1;

    if (end <= state_.next_serial) {
      segments_.push_back(std::move(segment));
      ++whole;
    } else {
      removed_.push_back(segment.first());
      if (!first_later) first_later = std::move(segment);
    }
  }
  contents.segments.erase(contents.segments.begin(),
                          contents.segments.begin() + static_cast<std::ptrdiff_t>(whole));

  const Slice open =
      first_later ? first_later->Read(0, first_later->size()) : Slice{{}, contents.tail};
  end = whole == 0 ? 0 : segments_.back().SerialOf(segments_.back().slots.back()) + 1;
  std::optional<Segment> tail;
  for (std::string_view rest = open.bytes; !rest.empty();) {
    const Event entry = TakeEntry(rest);
    if (entry.serial >= state_.next_serial) break;
    if (!tail) tail.emplace(entry.serial, open.bytes.size());
    if (entry.serial < end || !tail->Fits(entry.serial)) throw Disordered();
    tail->Append(entry, Slot::Of(entry));
    end = entry.serial + 1;
  }
  segments_.push_back(tail ? std::move(*tail) : Segment(state_.next_serial));

  if (!contents.tail.empty() || first_later) stored_tail_.reset();
  if (!first_later && segments_.back().size() == contents.tail.size()) contents.tail.clear();
}

// A slot is stored as it was when its segment was sealed, and later revisions bring it up to date.
void EventLog::ApplyRevisions() {
  for (Segment& segment : segments_) {
    segment.garbage = 0;
    slots_ += segment.slots.size();
    for (const Slot& slot : segment.slots) {
      if (slot.is_garbage()) segment.garbage += segment.SizeOf(slot);
    }
  }

  for (Segment& segment : segments_) {
    for (Slot& slot : segment.slots) {
      if (!slot.revises) continue;
      const Place event = Linked({&segment, &slot});
      if (!event || event.slot->link > slot.link) {
        Discard({&segment, &slot});
        continue;
      }

      if (event.slot->link < slot.link) Discard(Linked(event));
      event.slot->link = slot.link;
      if (slot.state == Slot::kGone) Discard(event);
      if (event.slot->is_event()) event.slot->state = slot.state;
    }
  }
}

void EventLog::IndexEvents() {
  std::size_t events = 0;
  for (Segment& segment : segments_) {
    for (Slot& slot : segment.slots) {
      if (!slot.is_event()) continue;
      const Place event{&segment, &slot};
      const bool is_labelled = slot.state == static_cast<std::uint8_t>(Event::State::kLabelled);
      if (event.serial() < state_.begin ||
          (is_labelled && event.serial() + slot.link < state_.labelled_begin)) {
        Discard(event);
      } else if (slot.hash == 0 || (state_.next_serial - event.serial()) >> 32 != 0) {
        throw Disordered();
      } else {
        ++events;
      }
    }
  }

  index_.Reserve(events);
  for (Segment& segment : segments_) {
    for (std::size_t i = 0; i < segment.slots.size(); ++i) {
      if (i + 2 * kLookAhead < segment.slots.size()) {
        index_.Prefetch(segment.slots[i + 2 * kLookAhead].hash);
      }
      const Place event{&segment, &segment.slots[i]};
      if (!event.slot->is_event()) continue;
      index_.Insert(event.slot->hash, static_cast<std::uint32_t>(event.serial()));
      Count(event, 1);
    }
  }
}

// Each part of an event throws if it is damaged.
void EventLog::Verify(std::size_t classes) const {
  std::vector<float> storage;
  const auto verify = [&](const Event& event) {
    if ((event.layout != 0 && !state_.layouts.contains(event.layout)) ||
        !std::isfinite(event.received + event.stamp.position + event.stamp.time)) {
      throw Error(Cause::kInvalid, "the remembered event {} is invalid", Quoted(event.id));
    }
    if (IsSoft(event.label)) SharesOf(event.label);
    if (event.layout == 0) return;

    const Layout& own = layout(event);
    std::string_view rest = event.values;
    bytes::Take(own.columns.number_bytes(), rest);
    for (auto count = own.columns.categories.size(); count > 0; --count) bytes::TakeText(rest);
    if (rest = event.served; rest.empty()) return;

    const Served served = Served::Take(rest, storage);
    const auto count = std::ssize(served.probabilities);
    if (served.decided >= count || (!own.classes && std::cmp_greater(count, classes))) {
      throw Error(Cause::kInvalid, "the event {} was served unknown classes", Quoted(event.id));
    }
  };
  for (const auto state :
       {Event::State::kPending, Event::State::kLabelled, Event::State::kWaiting}) {
    ForEach(state, verify);
  }
}

// An id is also in the entry of a label that waited for its event.
void EventLog::FindErasedIds() {
  const auto key = [](const Slot& slot) { return std::uint64_t{slot.hash} << 8 | slot.check; };
  absl::flat_hash_set<std::uint64_t> keys;
  for (const std::uint64_t serial : state_.unpurged) {
    if (const Place place = Locate(serial); place && place.slot->hash != 0)
      keys.insert(key(*place.slot));
  }

  for (const Segment& segment : segments_) {
    if (keys.empty() || segment.garbage == 0) continue;
    for (const Slot& slot : segment.slots) {
      if (slot.is_garbage() && keys.contains(key(slot)))
        state_.unpurged.insert(segment.SerialOf(slot));
    }
  }
}

void EventLog::DropPurged() {
  std::erase_if(state_.unpurged, [this](std::uint64_t serial) {
    const Place place = Locate(serial);
    return !place || !place.slot->is_garbage();
  });
}

void EventLog::DropUnusedLayouts() {
  std::set<std::uint64_t> used;
  for (const Segment& segment : segments_) {
    used.insert(segment.layouts().begin(), segment.layouts().end());
  }
  std::erase_if(state_.layouts, [&](const auto& entry) { return !used.contains(entry.first); });
  std::erase_if(open_layouts_, [&](const auto& entry) { return !used.contains(entry.second); });
}

bool EventLog::IsKept(Place place, const Segment* first_rewritten) const {
  if (!place.slot->revises) return place.slot->is_event();
  const Place event = Linked(place);
  return event && (event.slot->is_event() || event.segment < first_rewritten);
}

// The entries of neighbouring segments that are not garbage, in an open one. Throws, having changed
// nothing, if one cannot be read.
Segment EventLog::Rewritten(std::span<Segment> segments) {
  std::optional<Segment> kept;
  for (Segment& segment : segments) {
    Slice all;
    for (Slot& slot : segment.slots) {
      if (!IsKept({&segment, &slot}, segments.data())) continue;
      if (!all.buffer) all = segment.Read(0, segment.size());
      std::string_view bytes = all.bytes.substr(slot.offset);
      if (!kept) kept.emplace(segment.SerialOf(slot), segment.size() - segment.garbage);
      kept->Append(TakeEntry(bytes), slot);
    }
  }

  for (Segment& segment : segments) {
    for (Slot& slot : segment.slots) {
      if (!slot.revises && slot.is_garbage()) Discard(Linked({&segment, &slot}));
    }
    if (segment.is_stored) removed_.push_back(segment.first());
    slots_ -= segment.slots.size();
  }
  if (!kept) return Segment(state_.next_serial);
  slots_ += kept->slots.size();
  return std::move(*kept);
}

void EventLog::Compact() {
  windows_ = {};
  Begin();
  FindErasedIds();

  std::size_t rewritten = 0;
  bool has_changed = false;
  for (std::size_t i = 0; i < segments_.size(); ++i) {
    const Segment& segment = segments_[i];
    const bool is_past =
        segment.slots.empty() || segment.SerialOf(segment.slots.back()) < state_.begin;
    const std::size_t live = is_past ? 0 : segment.size() - segment.garbage;
    const auto erased = state_.unpurged.lower_bound(segment.first());
    const bool has_erased = erased != state_.unpurged.end() && !segment.slots.empty() &&
                            *erased <= segment.SerialOf(segment.slots.back());
    const bool may_wait = live > 0 && segment.blob() && rewritten > kMostRewrittenBytes;
    if ((2 * live >= segment.size() && !has_erased) || may_wait) continue;

    // What is left joins a small neighbour, so that no more than every other segment is small.
    const bool is_tail = segment.blob() == nullptr;
    const bool joins =
        i > 0 && live > 0 && !is_tail && segments_[i - 1].size() < kSmallBytes &&
        Segment(segments_[i - 1].first()).Fits(segment.SerialOf(segment.slots.back()));
    const auto first = segments_.begin() + static_cast<std::ptrdiff_t>(joins ? i - 1 : i);
    const auto end = segments_.begin() + static_cast<std::ptrdiff_t>(i + 1);
    try {
      *first = Rewritten({first, end});
    } catch (const Error&) {
      // Its other events can still be read, and it goes when they have.
      state_.unpurged.erase(erased,
                            state_.unpurged.upper_bound(segment.SerialOf(segment.slots.back())));
      continue;
    }

    rewritten += first->size();
    has_changed = true;
    if (is_tail) {
      stored_tail_.reset();
    } else {
      const bool is_empty = first->slots.empty();
      if (!is_empty) first->Seal();
      i = static_cast<std::size_t>(segments_.erase(is_empty ? first : first + 1, end) -
                                   segments_.begin()) -
          1;
    }
  }

  DropPurged();
  if (has_changed) DropUnusedLayouts();
  churn_bytes_ = 0;
}

LogChanges EventLog::TakeChanges() {
  if (segments_.back().size() >= kSmallBytes) Seal();

  LogChanges changes{.removed = std::exchange(removed_, {}), .replaces_tail = !stored_tail_};
  for (Segment& segment : segments_) {
    if (segment.blob() && !std::exchange(segment.is_stored, true)) {
      changes.sealed[segment.first()] = segment.blob();
    }
  }

  const Segment& tail = segments_.back();
  changes.tail = tail.Read(stored_tail_.value_or(0), tail.size()).bytes;
  stored_tail_ = tail.size();
  unstored_bytes_ = 0;
  return changes;
}

std::shared_ptr<Blob> EventLog::WithoutErased(const Segment& segment) const {
  std::vector<std::pair<std::size_t, std::size_t>> ranges;
  for (auto serial = state_.unpurged.lower_bound(segment.first()); serial != state_.unpurged.end();
       ++serial) {
    const Place place = Locate(*serial);
    if (place.segment != &segment) break;
    if (place)
      ranges.emplace_back(std::size_t{place.slot->offset}, place.slot->offset + place.size());
  }
  if (ranges.empty()) return segment.blob();

  const auto read = [ranges, blob = segment.blob()](std::size_t offset, std::size_t size) {
    std::string bytes(blob->Read(offset, size).bytes);
    for (const auto& [first, end] : ranges) {
      for (std::size_t i = std::max(first, offset); i < std::min(end, offset + size); ++i) {
        bytes[i - offset] = 0;
      }
    }
    return bytes;
  };
  return std::make_shared<Blob>(segment.blob()->size(), Blob::Source{read});
}

LogContents EventLog::Contents() const {
  if (size() == 0) return {};

  LogContents contents{.tail =
                           std::string(segments_.back().Read(0, segments_.back().size()).bytes)};
  for (const Segment& segment : segments_) {
    if (segment.blob()) contents.segments.push_back(WithoutErased(segment));
  }
  return contents;
}

}  // namespace efda
