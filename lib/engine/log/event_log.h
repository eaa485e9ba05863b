// A model's log: the events that it remembers by id, with what they were served; their later
// labels; and the labels that came before their events. Each is written once, in order. The entries
// after a checkpoint are also what recovery applies again. README.md in this folder has the design.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>

#include "engine/log/history.h"
#include "engine/log/id_index.h"
#include "engine/log/segment.h"

namespace efda {

// What a checkpoint holds of a log.
struct LogState {
  std::uint64_t next_serial = 0;
  std::array<std::uint64_t, 3> evicted{};  // By Event::State.
  std::map<std::uint64_t, Layout> layouts;

  // Evictions are not logged. Every event before the first of these is gone, and so is every one
  // that got its label before the second.
  std::uint64_t begin = 0;
  std::uint64_t labelled_begin = 0;

  // The latest time of any event so far, and the most by which a later arrival's lay before that.
  void NoteTime(double time);
  double latest_time = -1e12;
  double lateness = 0;

  void Regroup(const Places& classes);

  std::uint64_t default_labels = 0;  // That have been given.
  std::uint64_t snapshot = 0;        // The next serial number at the latest one.
  std::set<std::uint64_t> unpurged;  // The entries of retracted events that are still in segments.
};

Error NotRemembered(std::string_view id);

// A log's bytes.
struct LogContents {
  std::vector<std::shared_ptr<Blob>> segments;  // In order.
  std::string tail;                             // The open segment's entries.
};

// To be stored together. Segments go by their first serial numbers, and removals come first.
struct LogChanges {
  std::vector<std::uint64_t> removed;
  std::map<std::uint64_t, std::shared_ptr<Blob>> sealed;
  bool replaces_tail = false;  // Otherwise these entries are added to it.
  std::string tail;
};

// Whatever reads an event throws if that is damaged on disk, and then changes nothing.
class EventLog {
 public:
  using Visit = std::function<void(const Event&)>;

  EventLog() { segments_.emplace_back(0); }

  // Throws unless the two fit together. It leaves the entries that came after the checkpoint in
  // `contents`, to be applied again.
  EventLog(LogState state, LogContents& contents);

  // Reads every event, and throws unless it could be one of a model of so many classes.
  void Verify(std::size_t classes) const;

  [[nodiscard]] std::optional<Event> Find(std::string_view id) const;
  [[nodiscard]] std::optional<Event> At(std::uint64_t serial) const;

  // Each gives the first of its sort from `serial` on that can be read, and moves that past it.
  [[nodiscard]] std::optional<Event> FirstEvent(std::uint64_t& serial) const;
  [[nodiscard]] std::optional<Event> FirstPending(std::uint64_t& serial, std::uint64_t end) const;
  [[nodiscard]] std::optional<Event> FirstUnlabelled(std::uint64_t& serial) const;

  // From now on, it keeps the labels that its events have now.
  void NoteSnapshot() { state_.snapshot = state_.next_serial; }
  [[nodiscard]] History HistoryOf(const Event& event) const;

  // Those that came, or were revised, from this serial number on. New ones are in order.
  void ForEachChangedSince(std::uint64_t serial, const Visit& visit) const;

  // Never throws: an event that cannot be read counts.
  [[nodiscard]] bool Has(std::string_view id) const;

  // For an id that will soon be looked up: the index is far larger than the processor's cache.
  static constexpr std::size_t kLookAhead = 8;
  void Prefetch(std::string_view id) const {
    index_.Prefetch(static_cast<std::uint32_t>(HashOfId(id)));
  }

  // For an id whose event will soon be read: the log may be far larger than the page cache.
  void ReadAhead(std::string_view id) const;

  [[nodiscard]] const Layout& layout(const Event& event) const {
    return state_.layouts.at(event.layout);
  }

  // The layout for new events of these columns. It lasts until the next compaction, at least.
  std::uint64_t LayoutFor(const Columns& columns);

  std::uint64_t AddLayout(Layout layout);

  // Gives the event its serial number. Its id must be new, or empty.
  void Add(Event& event);

  // `changed` is an event of the log, with another label, weight or verdict.
  void Relabel(const Event& changed, double now);
  void Remove(const Event& event, double now);

  // The same, and the next compactions leave none of its bytes.
  void Erase(const Event& event, double now);

  // Evicts what was received before `earliest`; then, while there are too many, the events that got
  // their labels first, which it shows to `evict`; then the oldest.
  struct Bounds {
    std::size_t events = 0;
    std::size_t bytes = 0;
    double earliest = 0;
  };
  void Trim(const Bounds& bounds, const Visit& evict);

  // For one that was removed, and that counts as evicted.
  void CountEvicted(Event::State state) { ++state_.evicted[static_cast<std::size_t>(state)]; }

  // For a model whose classes have moved to these places.
  void Regroup(const Places& classes);

  // The same, for one that has returned to the time of this state, when it had so many classes.
  void RestoreClasses(const LogState& earlier, std::size_t count, const Places& classes);

  // Oldest first, of the latest so many. `visit` may relabel and remove.
  void ForEach(Event::State state, const Visit& visit, std::size_t most = SIZE_MAX) const;

  // When the next of this state to be evicted was received.
  [[nodiscard]] std::optional<double> Oldest(Event::State state) const;

  // No event was received before this.
  [[nodiscard]] double earliest_received() const { return nothing_expires_before_; }

  // The highest position and time of any labelled event.
  [[nodiscard]] Stamp LatestLabelled() const;

  [[nodiscard]] std::size_t size() const { return counts_[0] + counts_[1] + counts_[2]; }
  [[nodiscard]] std::size_t count(Event::State state) const {
    return counts_[static_cast<std::size_t>(state)];
  }
  [[nodiscard]] const LogState& state() const { return state_; }

  // Of the events and their labels, as retention counts them; and of what is not on disk.
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] std::size_t index_bytes() const;

  // What has been appended, or has become garbage, since the last compaction; and what has been
  // appended since changes were last taken.
  [[nodiscard]] std::size_t churn_bytes() const { return churn_bytes_; }
  [[nodiscard]] std::size_t unstored_bytes() const { return unstored_bytes_; }

  // Rewrites the segments that are mostly garbage. A checkpoint must be stored with the changes.
  void Compact();
  LogChanges TakeChanges();

  // Nothing if it has no event. Erased events are zeros in its segments, but not in its tail.
  [[nodiscard]] LogContents Contents() const;

 private:
  // An entry. It lasts until the next is appended.
  struct Place {
    explicit operator bool() const { return slot != nullptr; }
    [[nodiscard]] std::uint64_t serial() const { return segment->SerialOf(*slot); }
    [[nodiscard]] std::size_t size() const { return segment->SizeOf(*slot); }

    Segment* segment = nullptr;
    Slot* slot = nullptr;
  };

  // Bytes that were read ahead.
  struct Window {
    const Blob* blob = nullptr;
    std::size_t offset = 0;
    Slice slice;
    std::pair<const Blob*, std::size_t> last_end;
  };

  [[nodiscard]] std::size_t SegmentOf(std::uint64_t serial) const;
  [[nodiscard]] Place Locate(std::uint64_t serial) const;
  [[nodiscard]] Place Linked(Place place) const;
  template <typename Matches>
  bool AnyUnder(std::string_view id, Matches matches) const;
  template <typename Matches>
  Place Seek(std::uint64_t& serial, Matches matches) const;
  [[nodiscard]] Place FirstLabelled(std::uint64_t& serial) const;
  [[nodiscard]] Event ReadEntry(Place place) const;
  [[nodiscard]] std::optional<Event> FirstReadable(Place place) const;
  [[nodiscard]] Event Read(Place place) const;

  template <typename Matches>
  std::optional<Event> First(std::uint64_t& serial, std::uint64_t end, Matches matches) const;
  [[nodiscard]] std::shared_ptr<Blob> WithoutErased(const Segment& segment) const;

  Place Begin();
  void Append(const Event& entry, Slot slot);
  void Seal();
  void Revise(Event entry, const Event& event, double now);
  void Count(Place event, int sign);
  void Discard(Place place);
  void Drop(Place event);
  void Evict(Place event, const Visit& evict);

  void TakeSegments(LogContents& contents);
  void ApplyRevisions();
  void IndexEvents();
  [[nodiscard]] bool IsKept(Place place, const Segment* first_rewritten) const;
  Segment Rewritten(std::span<Segment> segments);
  void FindErasedIds();
  void DropPurged();
  void DropUnusedLayouts();

  LogState state_;
  mutable std::vector<Segment> segments_;  // The last is open.
  IdIndex index_;
  std::array<std::size_t, 3> counts_{};  // By Event::State.
  std::size_t slots_ = 0;
  std::size_t bytes_ = 0;
  std::map<Columns, std::uint64_t> open_layouts_;  // Those whose classes have not moved.

  double nothing_expires_before_ = -HUGE_VAL;  // A time of receipt.

  // For Oldest(): where each search goes on, and the serial number and time that it last found.
  mutable std::array<std::uint64_t, 3> cursors_{};
  mutable std::array<std::optional<std::pair<std::uint64_t, double>>, 3> oldest_;
  mutable std::array<Window, 2> windows_;  // For events, and for revisions.
  mutable std::uint64_t last_read_ahead_ = 0;

  std::size_t churn_bytes_ = 0;
  std::size_t unstored_bytes_ = 0;
  std::vector<std::uint64_t> removed_;
  std::optional<std::size_t> stored_tail_ = 0;  // Its size. Nothing if it is to be replaced.
};

}  // namespace efda
