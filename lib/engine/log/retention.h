// How much a model remembers of its events with ids.
#pragma once

#include <cstddef>
#include <limits>
#include <optional>

#include "base/limits.h"
#include "base/options.h"

namespace efda {

// What its user asks for.
struct Retention {
  Retention() = default;

  // Takes memory_events, memory_mb and memory_age.
  explicit Retention(Options& options) : events(options.Count("memory_events", 0, 1'000'000'000)) {
    if (const auto given = options.Count("memory_mb", 1, 1'000'000)) {
      bytes = *given * limits::kMebibyte;
    }
    seconds = options.Seconds("memory_age").value_or(seconds);
  }

  // The defaults depend on where the log is kept.
  [[nodiscard]] std::size_t MostEvents(bool is_on_disk) const {
    return events.value_or(std::size_t{is_on_disk ? 50U : 1U} << 20);
  }
  [[nodiscard]] std::size_t MostBytes(bool is_on_disk) const {
    return bytes.value_or(std::size_t{is_on_disk ? 64U : 1U} << 30);
  }

  std::optional<std::size_t> events;
  std::optional<std::size_t> bytes;
  double seconds = 90 * 86'400;
};

// What its owner can give it.
struct Quota {
  // The owner stores the log on a disk, and compacts it at each checkpoint.
  bool is_on_disk = false;

  std::size_t events = std::numeric_limits<std::size_t>::max();
  std::size_t log_bytes = std::numeric_limits<std::size_t>::max();
  std::size_t model_bytes = limits::kModelBytes;
};

}  // namespace efda
