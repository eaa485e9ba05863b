// How much a model remembers of its events with ids.
#pragma once

#include <cstddef>

#include "base/limits.h"
#include "base/options.h"

namespace efda {

struct Retention {
  Retention() = default;

  // Takes memory_events, memory_mb and memory_age.
  explicit Retention(Options& options) {
    events = options.Count("memory_events", 0, 1'000'000'000).value_or(events);
    if (const auto given = options.Count("memory_mb", 1, 1'000'000))
      bytes = *given * limits::kMebibyte;
    seconds = options.Seconds("memory_age").value_or(seconds);
  }

  std::size_t events = std::size_t{1} << 20;
  std::size_t bytes = 1024 * limits::kMebibyte;
  double seconds = 90 * 86'400;
};

}  // namespace efda
