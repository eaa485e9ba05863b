#include "engine/log/id_index.h"

#include <utility>

namespace efda {
namespace {

constexpr std::size_t kFewestCells = 8;

// Up to here a shard doubles, which costs less time and more memory.
constexpr std::size_t kSmallCells = 1 << 19;

}  // namespace

void IdIndex::Shard::Place(Cell cell) {
  std::size_t i = Home(cell.hash);
  while (cells[i].hash != 0) i = After(i);
  cells[i] = cell;
}

void IdIndex::Shard::Resize(std::size_t capacity) {
  for (const Cell cell : std::exchange(cells, decltype(cells)(capacity + kFewestCells))) {
    if (cell.hash != 0) Place(cell);
  }
}

void IdIndex::Reserve(std::size_t ids) {
  if (ids == 0) return;
  for (Shard& shard : shards_) shard.Resize(std::max(shard.size, ids / shards_.size()) * 7 / 5);
}

void IdIndex::Insert(std::uint32_t hash, std::uint32_t serial) {
  Shard& shard = shards_[ShardOf(hash)];
  const std::size_t capacity = shard.cells.size();
  if (5 * ++shard.size > 4 * capacity) {
    shard.Resize(capacity < kSmallCells ? 2 * capacity : capacity * 3 / 2);
  }
  shard.Place({hash, serial});
}

// Moves back the cells that probed past the hole, so that none is needed to mark it.
void IdIndex::Erase(std::uint32_t hash, std::uint32_t serial) {
  Shard& shard = shards_[ShardOf(hash)];
  std::size_t hole = shard.Home(hash);
  while (shard.cells[hole].hash != hash || shard.cells[hole].serial != serial) {
    hole = shard.After(hole);
  }

  for (std::size_t i = shard.After(hole); shard.cells[i].hash != 0; i = shard.After(i)) {
    const std::size_t home = shard.Home(shard.cells[i].hash);
    const bool stays = hole < i ? hole < home && home <= i : hole < home || home <= i;
    if (stays) continue;
    shard.cells[hole] = shard.cells[i];
    hole = i;
  }
  shard.cells[hole] = {};

  if (3 * (--shard.size + kFewestCells) < shard.cells.size()) shard.Resize(shard.size * 3 / 2);
}

std::size_t IdIndex::bytes() const {
  std::size_t cells = 0;
  for (const Shard& shard : shards_) cells += shard.cells.size();
  return cells * sizeof(Cell);
}

}  // namespace efda
