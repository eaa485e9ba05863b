// What the daemon takes of the machine, or of its cgroup, unless it is told.
#pragma once

#include "base/file.h"
#include "base/limits.h"

namespace efda::daemon {

inline constexpr std::size_t kLeastMemoryBytes = 64 * limits::kMebibyte;

// Four fifths of the cgroup's limit, or half of the machine's memory if that is less.
std::size_t DefaultMemoryBytes();

// The cores that it may use, or its quota of them.
std::size_t DefaultThreads();

}  // namespace efda::daemon
