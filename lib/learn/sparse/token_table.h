// A row of numbers for each token, in bounded memory. A new token always gets a row. When the table
// is full, the quarter that was used least gives way, and all earlier uses count half.
#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "learn/table.h"
#include "numeric/arrays.h"
#include "numeric/heap_bytes.h"

namespace efda {

// For how many classes a row has room, in steps that make a new class rarely reshape a table.
constexpr std::size_t RoomFor(std::size_t classes) {
  if (classes <= 4) return classes;
  const std::size_t step = std::max<std::size_t>(std::bit_floor(classes) / 4, 4);
  return (classes + step - 1) / step * step;
}

template <typename T>
class TokenTable {
 public:
  using Visit = std::function<void(std::uint64_t key, float& uses, std::span<T> row)>;
  using Convert = std::function<void(std::span<const T> before, std::span<T> after)>;

  explicit TokenTable(std::size_t most_bytes) : most_bytes_(most_bytes) {}

  [[nodiscard]] std::size_t size() const { return index_.size(); }
  [[nodiscard]] std::uint64_t evicted() const { return evicted_; }

  // What counts against its limit. Unlike bytes(), it is the same after a restart.
  [[nodiscard]] std::size_t nominal_bytes() const { return size() * RowBytes(); }

  void CountEvicted(std::uint64_t count) { evicted_ += count; }

  [[nodiscard]] Table Describe() const {
    return ValueTable("tokens", {"held", "room", "evicted"},
                      {static_cast<double>(size()), static_cast<double>(most_rows_),
                       static_cast<double>(evicted_)});
  }

  // From now on a row starts as `blank`. Each that there is becomes such a one, then converted.
  void Reshape(std::vector<T> blank, const Convert& convert);

  void Prefetch(std::uint64_t key) const { index_.prefetch(key); }

  // Null for a token without a row.
  [[nodiscard]] T* Find(std::uint64_t key) {
    const auto entry = index_.find(key);
    return entry == index_.end() ? nullptr : RowAt(entry->second.place);
  }
  [[nodiscard]] T* blank() { return blank_.data(); }

  // The row to change. It is valid until Trim(), which must follow each event. Null if this one
  // event has brought too many tokens.
  T* Use(std::uint64_t key, float uses = 1) { return UseAndCount(key, uses).first; }

  // With its uses so far.
  std::pair<T*, float> UseAndCount(std::uint64_t key, float uses = 1) {
    const auto entry = index_.find(key);
    if (is_frozen_) Preserve(key);
    if (entry == index_.end()) return {Insert(key, uses), uses};
    return {RowAt(entry->second.place), entry->second.uses += uses};
  }
  void Trim() {
    if (size() > most_rows_) Evict(most_rows_);
  }

  // The same, but null for a token without a row, and it counts no use.
  T* Revise(std::uint64_t key) { return Find(key) == nullptr ? nullptr : Use(key, 0); }

  // Takes back one use. The last takes the row with it, if it may.
  void Release(std::uint64_t key, bool may_go = true);

  // In no order. A row that is left without uses goes.
  void ForEach(const Visit& visit);

  // From now on FindFrozen() gives rows as they are now, unless very many change or they are
  // reshaped. That is how a scorer's parameters stay as they were fitted.
  void Freeze();
  [[nodiscard]] T* FindFrozen(std::uint64_t key);

  // Load() takes its arrays, for a table that has its shape and no rows. It throws if they do not
  // fit.
  void Save(const std::string& prefix, Arrays& arrays) const;
  void Load(const std::string& prefix, Arrays& arrays);

  [[nodiscard]] std::size_t bytes() const {
    return HeapBytes(blank_, free_, earlier_) + HeapBytesOfAlike(chunks_) + HashMapBytes(index_) +
           HashMapBytes(changed_);
  }

 private:
  static constexpr std::size_t kChunkRows = 256;
  static constexpr std::size_t kIndexBytes = 40;  // For each row, with the index's spare room.

  struct Slot {
    std::uint32_t place = 0;
    float uses = 0;
  };

  [[nodiscard]] std::size_t RowBytes() const { return blank_.size() * sizeof(T) + kIndexBytes; }
  [[nodiscard]] T* RowAt(std::size_t place) {
    return chunks_[place / kChunkRows].data() + place % kChunkRows * blank_.size();
  }

  T* Insert(std::uint64_t key, float uses);
  void Evict(std::size_t room);
  void Preserve(std::uint64_t key);
  void Thaw();

  std::size_t most_bytes_;
  std::size_t most_rows_ = 0;
  std::vector<T> blank_;
  absl::flat_hash_map<std::uint64_t, Slot> index_;
  std::vector<std::vector<T>> chunks_;  // So that rows never move.
  std::vector<std::uint32_t> free_;
  std::uint64_t evicted_ = 0;

  bool is_frozen_ = false;
  absl::flat_hash_map<std::uint64_t, std::int64_t> changed_;  // Starts in `earlier_`; -1 if new.
  std::vector<T> earlier_;
};

}  // namespace efda
