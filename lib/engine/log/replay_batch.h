// Remembered events, as a batch again.
#pragma once

#include <vector>

#include "engine/log/event.h"
#include "feature/encoder.h"

namespace efda {

struct ReplayBatch {
  // Gives a tile of the batch its stamps, which then live in `storage`.
  void AddStamps(Tile& tile, std::vector<Stamp>& storage) const {
    storage.clear();
    for (const std::size_t row : tile.sources) storage.push_back(stamps[row]);
    tile.stamps = storage;
  }

  Batch batch;
  std::vector<Stamp> stamps;
  std::uint64_t layout = 0;
  std::size_t bytes = 0;  // Of the values.
};

// In order. One ends where the columns change, and before it grows large.
using ReplayBatches = std::vector<ReplayBatch>;

void AddToReplay(const Event& event, const Columns& columns, ReplayBatches& replays);

}  // namespace efda
