#include "engine/memory/memory.h"

#include <cmath>
#include <ranges>

#include "base/text.h"
#include "engine/bytes.h"
#include "engine/memory/spares.h"
#include "engine/quality/served.h"
#include "learn/forgetting.h"

namespace efda {
namespace {

using State = Event::State;

constexpr auto kStates = std::to_array({State::kLabelled, State::kPending, State::kWaiting});

// What the allocator, a queue and the index add to an event.
constexpr std::size_t kOverheadBytes = 56;

constexpr std::size_t kEvictionLookAhead = 3;

// Starts to bring an event into the cache. The processor follows a longer one by itself.
void Fetch(const char* packed) {
  constexpr std::size_t kLineBytes = 64;
  for (std::size_t line = 0; line < 4; ++line) __builtin_prefetch(packed + line * kLineBytes);
}

std::size_t SizeOf(const Packed& packed) { return BytesOf(packed.get()).size() + kOverheadBytes; }

// Returns the event's size. Most events go in order of arrival.
std::size_t Drop(std::uint64_t serial, absl::btree_map<std::uint64_t, Packed>& queue) {
  const auto entry = queue.begin()->first == serial ? queue.begin() : queue.find(serial);
  const std::size_t size = SizeOf(entry->second);
  Recycle(std::move(entry->second));
  queue.erase(entry);
  return size;
}

std::size_t SizeOf(const Layout& layout) {
  std::size_t bytes = 0;
  for (const auto* names : {&layout.columns.numbers, &layout.columns.categories}) {
    for (const std::string& name : *names) bytes += 2 * (sizeof(std::string) + name.size());
  }
  return bytes;
}

// A page's entries are events. One without an id changes an earlier one's label or, if it has no
// layout either, forgets it.
Event LabelEntry(const Event& event) {
  return {.serial = event.serial,
          .layout = 1,
          .weight = event.weight,
          .verdict = event.verdict,
          .label = event.label};
}

}  // namespace

void StoredEvents::Add(std::string_view record) {
  while (!record.empty()) {
    const Event entry = TakeEvent(record);
    ++entries_[entry.serial / Page::kEvents];
    if (!entry.id.empty()) {
      events_[entry.serial] = Pack(entry);
      continue;
    }

    const auto earlier = events_.find(entry.serial);
    if (earlier == events_.end()) throw Error(Cause::kInvalid, "a remembered event is missing");
    if (entry.layout == 0) {
      events_.erase(earlier);
      continue;
    }
    Event event = Unpack(earlier->second.get());
    event.weight = entry.weight;
    event.verdict = entry.verdict;
    event.label = entry.label;
    earlier->second = Pack(event);
  }
}

Memory::Memory(MemoryState state, StoredEvents events, std::size_t classes)
    : state_(std::move(state)) {
  index_.reserve(events.events_.size());
  std::map<std::uint64_t, std::size_t> live;
  for (auto& [serial, packed] : events.events_) {
    const Event event = Unpack(packed.get());
    Check(event, classes);
    ++live[serial / Page::kEvents];
    Insert(event, std::move(packed));
  }
  for (const auto& [page, entries] : events.entries_) log_.NoteStored(page, entries, live[page]);

  std::erase_if(state_.layouts,
                [this](const auto& entry) { return !users_.contains(entry.first); });
  for (const auto& [number, layout] : state_.layouts) {
    bytes_ += SizeOf(layout);
    if (!layout.classes) open_layouts_.emplace(layout.columns, number);
  }
}

// Reads all of its parts, each of which throws if it is damaged.
void Memory::Check(const Event& event, std::size_t classes) const {
  const bool has_layout = event.layout == 0 || (state_.layouts.contains(event.layout) &&
                                                event.layout <= state_.next_serial);
  if (!has_layout || event.serial >= state_.next_serial || state_.next_serial >> 62 != 0 ||
      Has(event.id) || !std::isfinite(event.received + event.stamp.position + event.stamp.time)) {
    throw Error(Cause::kInvalid, "the remembered event {} is invalid", Quoted(event.id));
  }

  std::string_view rest = event.values;
  if (event.layout != 0) {
    bytes::Take(layout(event).columns.number_bytes(), rest);
    for (auto count = layout(event).columns.categories.size(); count > 0; --count) {
      bytes::TakeText(rest);
    }
  }
  thread_local std::vector<float> storage;
  if (rest = event.served; !rest.empty() && event.layout != 0) {
    const Served served = Served::Take(rest, storage);
    const auto count = std::ssize(served.probabilities);
    if (served.decided >= count || (!layout(event).classes && std::cmp_greater(count, classes))) {
      throw Error(Cause::kInvalid, "the event {} was served unknown classes", Quoted(event.id));
    }
  }
  if (IsSoft(event.label)) SharesOf(event.label);
}

bool Memory::ById::operator()(const char* packed, Soon /*soon*/) const {
  Fetch(packed);
  asm volatile("");  // Or the compiler drops a search that has no effect but this.
  return true;
}

void Memory::PrefetchEvent(std::string_view id) const { std::ignore = index_.find(Soon{id}); }

std::optional<Event> Memory::Find(std::string_view id) const {
  const auto entry = index_.find(id);
  return entry == index_.end() ? std::nullopt : std::optional(Unpack(*entry));
}

std::optional<Event> Memory::Oldest(State state) const {
  if (queue(state).empty()) return std::nullopt;
  return Unpack(queue(state).begin()->second.get());
}

// Positions rise in order of arrival, and times nearly do, so the search soon ends.
Stamp Memory::LatestLabelled() const {
  Stamp latest{-HUGE_VAL, -HUGE_VAL};
  for (const auto& [serial, packed] : std::views::reverse(queue(State::kLabelled))) {
    const Stamp stamp = Unpack(packed.get()).stamp;
    latest = Later(latest, stamp);
    if (stamp.time + lateness_ <= latest.time) break;
  }
  return latest;
}

void Memory::ForEach(State state, const Visit& visit) const {
  for (const auto& [serial, packed] : queue(state)) visit(Unpack(packed.get()));
}

// No earlier layout has had the next serial number, unless it is this one.
std::uint64_t Memory::LayoutFor(const Columns& columns) {
  const auto [entry, is_new] = open_layouts_.try_emplace(columns, state_.next_serial + 1);
  if (is_new) bytes_ += SizeOf(state_.layouts[entry->second] = {columns});
  return entry->second;
}

void Memory::Insert(const Event& event, Packed packed) {
  if (event.layout != 0) {
    ++users_[event.layout];
    latest_time_ = std::max(latest_time_, event.stamp.time);
    lateness_ = std::max(lateness_, latest_time_ - event.stamp.time);
  }
  bytes_ += SizeOf(packed);

  // Growing by itself, the index would read the events in random order, which is far slower.
  if (8 * (index_.size() + 1) > 7 * index_.capacity()) {
    index_ = decltype(index_)(2 * index_.capacity() + 1);
    for (const Queue& some : queues_) {
      for (const auto& [serial, other] : some) index_.insert(other.get());
    }
  }
  index_.insert(packed.get());

  Queue& own = queue(event.state());
  own.emplace_hint(own.end(), event.serial, std::move(packed));
}

void Memory::Add(Event event) {
  event.serial = state_.next_serial++;
  nothing_expires_before_ = std::min(nothing_expires_before_, event.received);
  Packed packed = Pack(event);
  if (Page* page = log_.Note(event.serial, 1)) page->Append(BytesOf(packed.get()));
  Insert(event, std::move(packed));
}

void Memory::Relabel(const Event& event, const Event& changed) {
  Packed packed = Pack(changed);
  if (Page* page = log_.Note(event.serial, 0)) page->Append(Encode(LabelEntry(changed)));

  // The id is the same, so the index keeps its place.
  const_cast<const char*&>(*index_.find(event.id)) = packed.get();  // NOLINT(*-const-cast)
  bytes_ += SizeOf(packed);

  Queue& to = queue(changed.state());
  bytes_ -= Drop(event.serial, queue(event.state()));
  to.emplace_hint(to.end(), changed.serial, std::move(packed));
}

void Memory::Forget(const Event& event) {
  if (Page* page = log_.Note(event.serial, -1)) page->Append(Encode({.serial = event.serial}));
  index_.erase(event.id);
  bytes_ -= Drop(event.serial, queue(event.state()));
  if (event.layout == 0 || --users_[event.layout] > 0) return;

  const Layout unused = std::move(state_.layouts.extract(event.layout).mapped());
  if (!unused.classes) open_layouts_.erase(unused.columns);
  users_.erase(event.layout);
  bytes_ -= SizeOf(unused);
}

void Memory::Evict(const Event& event, const Visit& evict) {
  ++state_.evicted[static_cast<std::size_t>(event.state())];

  // The next ones will follow soon.
  if (const Queue& own = queue(event.state()); own.size() > 2 * kEvictionLookAhead) {
    const auto soon = std::next(own.begin(), kEvictionLookAhead);
    Prefetch(IdOf(soon->second.get()));
    Fetch(std::next(soon, kEvictionLookAhead)->second.get());
  }

  if (event.state() == State::kLabelled) evict(event);
  Forget(event);
}

void Memory::Trim(const Retention& retention, double now, const Visit& evict) {
  if (const double earliest = now - retention.seconds; earliest > nothing_expires_before_) {
    nothing_expires_before_ = now;
    for (const State state : kStates) {
      std::optional<Event> oldest;
      while ((oldest = Oldest(state)) && oldest->received < earliest) Evict(*oldest, evict);
      if (oldest) nothing_expires_before_ = std::min(nothing_expires_before_, oldest->received);
    }
  }

  while (size() > retention.events || (bytes_ > retention.bytes && size() > 0)) {
    std::optional<Event> oldest = Oldest(State::kLabelled);
    if (!oldest) {
      oldest = Oldest(State::kPending);
      const std::optional<Event> label = Oldest(State::kWaiting);
      if (!oldest || (label && label->serial < oldest->serial)) oldest = label;
    }
    if (oldest) Evict(*oldest, evict);
  }
}

void Memory::Regroup(const Places& classes) {
  open_layouts_.clear();
  for (auto& [number, layout] : state_.layouts) {
    if (!layout.classes) layout.classes = SamePlaces(classes.size());
    for (std::int32_t& k : *layout.classes) k = k < 0 ? k : classes[static_cast<std::size_t>(k)];
  }
}

Page Memory::WholePage(std::uint64_t number) const {
  std::vector<std::string_view> entries;
  std::size_t bytes = 0;
  for (const Queue& own : queues_) {
    const auto end = own.lower_bound((number + 1) * Page::kEvents);
    for (auto entry = own.lower_bound(number * Page::kEvents); entry != end; ++entry) {
      bytes += entries.emplace_back(BytesOf(entry->second.get())).size();
    }
  }

  Page page{number, /*clears=*/true};
  if (bytes > 0) page.records.emplace_back().reserve(std::min(bytes, limits::kMebibyte));
  for (const std::string_view entry : entries) page.Append(entry);
  return page;
}

std::vector<Page> Memory::TakePages() {
  return log_.Take([this](std::uint64_t number) { return WholePage(number); });
}

std::vector<std::uint64_t> Memory::PageNumbers() const {
  std::set<std::uint64_t> numbers;
  for (const Queue& own : queues_) {
    for (const auto& [serial, packed] : own) numbers.insert(numbers.end(), serial / Page::kEvents);
  }
  return {numbers.begin(), numbers.end()};
}

}  // namespace efda
