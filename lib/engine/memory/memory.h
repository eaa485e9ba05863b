// The events that a model remembers by id, so that a label needs only that; and the labels that
// have come before their events.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_set.h>

#include "engine/memory/event.h"
#include "engine/memory/huge_pages.h"
#include "engine/memory/page_log.h"
#include "engine/memory/retention.h"

namespace efda {

// All of a memory but its pages.
struct MemoryState {
  std::uint64_t next_serial = 0;
  std::array<std::uint64_t, 3> evicted{};  // By Event::State.
  std::map<std::uint64_t, Layout> layouts;
};

// Takes the stored records of a memory's pages, each page's in order.
class StoredEvents {
 public:
  // Throws if the record is damaged.
  void Add(std::string_view record);

 private:
  friend class Memory;

  absl::btree_map<std::uint64_t, Packed> events_;
  std::map<std::uint64_t, std::size_t> entries_;  // By page.
};

// An Event that it gives out is valid until that one is changed or forgotten.
class Memory {
 public:
  using Visit = std::function<void(const Event&)>;

  Memory() = default;

  // Throws unless the two fit together, and a model of so many classes.
  Memory(MemoryState state, StoredEvents events, std::size_t classes);

  [[nodiscard]] bool Has(std::string_view id) const { return index_.contains(id); }

  // For an id that will soon be looked up: the index and the events are far larger than the
  // processor's cache. The second fetches the event, and comes so many ids after the first.
  static constexpr std::size_t kLookAhead = 8;
  void Prefetch(std::string_view id) const { index_.prefetch(id); }
  void PrefetchEvent(std::string_view id) const;

  [[nodiscard]] std::optional<Event> Find(std::string_view id) const;
  [[nodiscard]] const Layout& layout(const Event& event) const {
    return state_.layouts.at(event.layout);
  }

  // The layout for new events of these columns. It lasts until its last event is forgotten.
  std::uint64_t LayoutFor(const Columns& columns);

  // The id must be new. It gives the serial number.
  void Add(Event event);

  // `changed` is `event` with another label, weight or verdict.
  void Relabel(const Event& event, const Event& changed);
  void Forget(const Event& event);

  // Forgets what is too old, and then the oldest while there are too many: first those that are
  // labelled, which it shows to `evict` beforehand.
  void Trim(const Retention& retention, double now, const Visit& evict);

  // For a label that had waited, and that its model then refused.
  void CountLostLabel() { ++state_.evicted[static_cast<std::size_t>(Event::State::kWaiting)]; }

  // For a model whose classes have moved to these places.
  void Regroup(const Places& classes);

  // Oldest first.
  void ForEach(Event::State state, const Visit& visit) const;

  [[nodiscard]] std::size_t size() const { return index_.size(); }
  [[nodiscard]] std::size_t count(Event::State state) const { return queue(state).size(); }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] std::optional<Event> Oldest(Event::State state) const;

  // The highest position and time of any labelled event.
  [[nodiscard]] Stamp LatestLabelled() const;

  [[nodiscard]] const MemoryState& state() const { return state_; }
  [[nodiscard]] std::vector<std::uint64_t> PageNumbers() const;
  [[nodiscard]] Page WholePage(std::uint64_t number) const;

  // What has changed since the last call; and what is to count as changed again.
  std::vector<Page> TakePages();
  void Rewrite(std::uint64_t page) { log_.Rewrite(page); }

 private:
  using Queue = absl::btree_map<std::uint64_t, Packed>;

  // As a key, it fetches the first event that could have its id, and does not wait for it.
  struct Soon {
    std::string_view id;
  };

  struct ById {
    using is_transparent = void;
    static std::string_view Id(std::string_view id) { return id; }
    static std::string_view Id(const char* packed) { return IdOf(packed); }
    static std::string_view Id(Soon soon) { return soon.id; }
    std::size_t operator()(auto key) const {
      const std::string_view id = Id(key);
      return absl::Hash<absl::string_view>()({id.data(), id.size()});
    }
    bool operator()(auto left, auto right) const { return Id(left) == Id(right); }
    bool operator()(const char* packed, Soon soon) const;
  };

  [[nodiscard]] Queue& queue(Event::State state) {
    return queues_[static_cast<std::size_t>(state)];
  }
  [[nodiscard]] const Queue& queue(Event::State state) const {
    return queues_[static_cast<std::size_t>(state)];
  }

  void Insert(const Event& event, Packed packed);
  void Check(const Event& event, std::size_t classes) const;
  void Evict(const Event& event, const Visit& evict);

  MemoryState state_;
  std::array<Queue, 3> queues_;  // By Event::State, each by serial number.
  absl::flat_hash_set<const char*, ById, ById, HugePages<const char*>> index_;
  std::size_t bytes_ = 0;
  PageLog log_;

  std::map<std::uint64_t, std::size_t> users_;     // Of each layout.
  std::map<Columns, std::uint64_t> open_layouts_;  // Those whose classes have not moved.
  double nothing_expires_before_ = -HUGE_VAL;      // A time of receipt.

  // The latest time of any event so far, and the most by which a later arrival's lay before that.
  double latest_time_ = -HUGE_VAL;
  double lateness_ = 0;
};

}  // namespace efda
