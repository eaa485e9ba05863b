// A partition's model, or its share, with the offsets that it covers: the form that Kafka stores.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "engine/model.h"

namespace efda::daemon {

// The names of the two values, on their topics.
inline constexpr const char* kShareName = "share";
inline constexpr const char* kCheckpointName = "checkpoint";

// For each partition that one model reads, in order: the first record that it has not had.
using Offsets = std::vector<std::int64_t>;

struct Checkpoint {
  ModelState state;
  Offsets offsets;
  Time time{};
  std::uint64_t page_pieces = 0;
};

std::string SealCheckpoint(Checkpoint checkpoint);

// Gives the model `spec`, whose policy may be newer than the stored one. Throws if it is damaged.
Checkpoint UnsealCheckpoint(std::string_view sealed, const Spec& spec);

}  // namespace efda::daemon
