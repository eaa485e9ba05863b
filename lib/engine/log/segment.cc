#include "engine/log/segment.h"

#include <algorithm>
#include <cstring>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/limits.h"
#include "engine/log/bytes.h"

namespace efda {
namespace {

constexpr std::size_t kFullBytes = 4 * limits::kMebibyte;
constexpr std::uint64_t kSpan = 1 << 24;

static_assert(sizeof(Slot) == 16, "slots are stored as they are");

struct Trailer {
  std::uint64_t first = 0;
  std::uint32_t slots = 0;
  std::uint32_t layouts = 0;
  std::uint64_t checksum = 0;
};

std::uint64_t ChecksumOf(std::string_view footer, const Trailer& trailer) {
  return XXH3_64bits_withSeed(footer.data(), footer.size(), trailer.first + trailer.slots);
}

template <typename T>
std::vector<T> TakeArray(std::size_t count, std::string_view& bytes) {
  std::vector<T> values(count);
  const std::string_view taken = bytes::Take(count * sizeof(T), bytes);
  taken.copy(reinterpret_cast<char*>(values.data()), taken.size());
  return values;
}

Error Damaged() { return {Cause::kInvalid, "a segment of remembered events is damaged"}; }

}  // namespace

std::uint64_t HashOfId(std::string_view id) {
  return (XXH3_64bits(id.data(), id.size()) >> 24) | 1;
}

Slot Slot::Of(const Event& event) {
  const auto state = static_cast<std::uint8_t>(event.state());
  if (event.entry == Event::Entry::kRevision || event.entry == Event::Entry::kRemoval) {
    return {.link = static_cast<std::uint32_t>(event.serial - event.target),
            .state = event.entry == Event::Entry::kRemoval ? kGone : state,
            .revises = 1};
  }
  if (event.id.empty()) return {};

  const std::uint64_t hash = HashOfId(event.id);
  return {.hash = static_cast<std::uint32_t>(hash),
          .check = static_cast<std::uint8_t>(hash >> 32),
          .state = state};
}

Segment::Segment(std::uint64_t first, std::size_t expected_bytes)
    : first_(first), open_(std::make_shared<std::string>()) {
  open_->reserve(expected_bytes);
}

Segment::Segment(std::shared_ptr<Blob> blob) : is_stored(true), blob_(std::move(blob)) {
  if (blob_->size() < sizeof(Trailer)) throw Damaged();
  const std::size_t end = blob_->size() - sizeof(Trailer);
  Slice piece = blob_->Read(end, sizeof(Trailer));
  const auto trailer = bytes::Take<Trailer>(piece.bytes);

  const std::size_t footer = trailer.slots * sizeof(Slot) + trailer.layouts * sizeof(std::uint64_t);
  if (footer > end || trailer.slots == 0 || trailer.first >> 62 != 0) throw Damaged();
  first_ = trailer.first;
  size_ = end - footer;

  piece = blob_->Read(size_, footer);
  if (ChecksumOf(piece.bytes, trailer) != trailer.checksum) throw Damaged();
  slots = TakeArray<Slot>(trailer.slots, piece.bytes);
  layouts_ = TakeArray<std::uint64_t>(trailer.layouts, piece.bytes);

  const auto is_disordered = [](const Slot& left, const Slot& right) {
    return left.offset >= right.offset || left.index >= right.index;
  };
  if (std::ranges::adjacent_find(slots, is_disordered) != slots.end() ||
      std::ranges::any_of(slots, [](const Slot& slot) { return slot.state > Slot::kGone; }) ||
      slots.back().offset >= size_) {
    throw Damaged();
  }
}

bool Segment::Fits(std::uint64_t serial) const {
  return size_ < kFullBytes && serial - first_ < kSpan;
}

// Events that were read still view the old buffer.
void Segment::Reserve(std::size_t more) {
  if (open_->size() + more <= open_->capacity()) return;

  auto larger = std::make_shared<std::string>();
  larger->reserve(std::max(open_->size() + more, open_->capacity() * 3 / 2));
  larger->append(*open_);
  open_ = std::move(larger);
}

void Segment::Append(const Event& event, Slot slot) {
  slot.offset = size_ % kSpan;
  slot.index = (event.serial - first_) % kSpan;
  slots.push_back(slot);

  const std::size_t size = EntrySize(event);
  Reserve(size);
  open_->resize(size_ + size);
  WriteEntry(event, std::span(*open_).subspan(size_));
  size_ += size;
  if (slot.is_garbage()) garbage += size;

  if (event.layout == 0 || slot.revises) return;
  const auto place = std::ranges::lower_bound(layouts_, event.layout);
  if (place == layouts_.end() || *place != event.layout) layouts_.insert(place, event.layout);
}

void Segment::Seal() {
  slots.shrink_to_fit();
  const std::array parts{bytes::Of(std::span(slots)), bytes::Of(std::span(layouts_))};
  Reserve(parts[0].size() + parts[1].size() + sizeof(Trailer));
  open_->append(parts[0]).append(parts[1]);

  Trailer trailer{first_, static_cast<std::uint32_t>(slots.size()),
                  static_cast<std::uint32_t>(layouts_.size())};
  trailer.checksum = ChecksumOf(std::string_view(*open_).substr(size_), trailer);
  bytes::Put(trailer, *open_);
  blob_ = std::make_shared<Blob>(std::move(open_));
}

std::vector<Slot>::iterator Segment::LowerBound(std::uint64_t serial) {
  if (serial <= first_) return slots.begin();

  const std::uint64_t index = serial - first_;
  if (index < slots.size() && slots[index].index == index) {
    return slots.begin() + static_cast<std::ptrdiff_t>(index);
  }
  return std::ranges::partition_point(slots, [index](const Slot& s) { return s.index < index; });
}

Slot* Segment::Find(std::uint64_t serial) {
  const auto slot = LowerBound(serial);
  return slot != slots.end() && SerialOf(*slot) == serial ? &*slot : nullptr;
}

Slice Segment::Read(std::size_t offset, std::size_t size) const {
  size = std::min(size, size_ - offset);
  if (blob_) return blob_->Read(offset, size);
  return {open_, std::string_view(*open_).substr(offset, size)};
}

}  // namespace efda
