// From 32 bits of an id's hash to the low 32 bits of the serial numbers that may be its event's.
//
// It takes 10 to 15 bytes an id. Each shard is a table with linear probing that grows by itself, so
// growing needs little memory and no long pause.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "engine/log/huge_pages.h"

namespace efda {

// No hash is 0.
class IdIndex {
 public:
  void Insert(std::uint32_t hash, std::uint32_t serial);
  void Erase(std::uint32_t hash, std::uint32_t serial);
  void Reserve(std::size_t ids);

  void Prefetch(std::uint32_t hash) const {
    const Shard& shard = shards_[ShardOf(hash)];
    __builtin_prefetch(shard.cells.data() + shard.Home(hash));
  }

  // Whether `matches(serial)` for any under this hash.
  template <typename Matches>
  bool Any(std::uint32_t hash, Matches matches) const {
    const Shard& shard = shards_[ShardOf(hash)];
    if (shard.size == 0) return false;

    for (std::size_t i = shard.Home(hash); shard.cells[i].hash != 0; i = shard.After(i)) {
      if (shard.cells[i].hash == hash && matches(shard.cells[i].serial)) return true;
    }
    return false;
  }

  [[nodiscard]] std::size_t bytes() const;

 private:
  static constexpr int kShardBits = 4;

  struct Cell {
    std::uint32_t hash = 0;
    std::uint32_t serial = 0;
  };

  struct Shard {
    // It rises with the hash, so resizing writes in order.
    [[nodiscard]] std::size_t Home(std::uint32_t hash) const {
      return (std::uint64_t{hash << kShardBits} * cells.size()) >> 32;
    }
    [[nodiscard]] std::size_t After(std::size_t i) const {
      return i + 1 < cells.size() ? i + 1 : 0;
    }
    void Place(Cell cell);
    void Resize(std::size_t capacity);

    std::vector<Cell, HugePages<Cell>> cells;
    std::size_t size = 0;
  };

  static std::size_t ShardOf(std::uint32_t hash) { return hash >> (32 - kShardBits); }

  std::array<Shard, 1 << kShardBits> shards_;
};

}  // namespace efda
