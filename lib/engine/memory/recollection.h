// Remembered events, as a batch again.
#pragma once

#include <vector>

#include "engine/memory/event.h"

namespace efda {

struct Recollection {
  Batch batch;
  std::vector<Stamp> stamps;
  std::uint64_t layout = 0;
  std::size_t bytes = 0;  // Of the values.
};

// In order. One ends where the columns change, and before it grows large.
using Recollections = std::vector<Recollection>;

void Recollect(const Event& event, const Columns& columns, Recollections& recollections);

}  // namespace efda
