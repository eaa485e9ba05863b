// Opens what the kind auto stored in format 1. No other code knows that layout.
#pragma once

#include <optional>

#include "learn/auto/ensemble.h"

namespace efda {

struct Migrated {
  Ensemble whole;
  std::optional<Ensemble> successor;
  double position = 0;  // Of the stream.
};

// For a model's stored statistics and monitor. It takes the old experts' arrays out of the first,
// and leaves the exact statistics.
Migrated MigrateFormat1(const Schema& schema, const Forgetting& forgetting, Arrays& statistics,
                        const Arrays& monitor);

}  // namespace efda
