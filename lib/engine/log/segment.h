// A stretch of an event log: entries in order of serial number, and a slot in memory for each.
//
// It is open, and in memory, while entries are added. Sealing makes it a blob of the entries, the
// slots, the layouts in use and a trailer, so that it can be indexed without reading an entry.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "engine/log/blob.h"
#include "engine/log/event.h"

namespace efda {

struct Slot {
  // After those of Event::State.
  static constexpr std::uint8_t kGone = 3;

  static Slot Of(const Event& event);

  [[nodiscard]] bool is_event() const { return !revises && state != kGone; }

  // An event that is gone, or a revision that has lost its purpose.
  [[nodiscard]] bool is_garbage() const { return state == kGone && (!revises || link == 0); }

  std::uint32_t hash = 0;  // Of an event's id, with `check`.

  // How many serial numbers on an event's latest revision is, or back a revision's event; or 0.
  std::uint32_t link = 0;

  std::uint32_t offset : 24 = 0;
  std::uint32_t check : 8 = 0;
  std::uint32_t index : 24 = 0;     // Its serial number, less the segment's first.
  std::uint32_t state : 7 = kGone;  // For a revision or a removal, what that makes of its event.
  std::uint32_t revises : 1 = 0;
};

// The bits of a slot's `hash` and `check`.
std::uint64_t HashOfId(std::string_view id);

class Segment {
 public:
  explicit Segment(std::uint64_t first, std::size_t expected_bytes = 0);

  // Throws if it is damaged.
  explicit Segment(std::shared_ptr<Blob> blob);

  // For an open one. An entry fits unless the segment is full, or its number is too far on.
  [[nodiscard]] bool Fits(std::uint64_t serial) const;
  void Append(const Event& event, Slot slot);
  void Seal();

  // Null if it has no such entry.
  Slot* Find(std::uint64_t serial);

  // The first at or after this number.
  std::vector<Slot>::iterator LowerBound(std::uint64_t serial);

  [[nodiscard]] std::uint64_t SerialOf(const Slot& slot) const { return first_ + slot.index; }
  [[nodiscard]] std::size_t SizeOf(const Slot& slot) const {
    return (&slot == &slots.back() ? size_ : (&slot)[1].offset) - slot.offset;
  }

  // Some of the entries' bytes: fewer if they end first.
  [[nodiscard]] Slice Read(std::size_t offset, std::size_t size) const;

  [[nodiscard]] std::uint64_t first() const { return first_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] const std::vector<std::uint64_t>& layouts() const { return layouts_; }
  [[nodiscard]] const std::shared_ptr<Blob>& blob() const { return blob_; }  // Null while open.

  std::vector<Slot> slots;
  std::size_t garbage = 0;  // Of its size.
  bool is_stored = false;

 private:
  void Reserve(std::size_t more);

  std::uint64_t first_ = 0;
  std::size_t size_ = 0;  // Of the entries.
  std::vector<std::uint64_t> layouts_;
  std::shared_ptr<std::string> open_;
  std::shared_ptr<Blob> blob_;
};

}  // namespace efda
