// Keeps the allocations of a few thousand events that have gone, for those that come next. Events
// come and go by the batch, which overruns malloc's own caches.
#pragma once

#include <cstddef>

#include "engine/memory/event.h"

namespace efda {

Packed Allocate(std::size_t size);

// For what Pack() has made.
void Recycle(Packed packed);

}  // namespace efda
