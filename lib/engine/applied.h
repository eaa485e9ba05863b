// What became of a batch.
#pragma once

#include <string>
#include <vector>

#include "engine/quality/drift.h"
#include "feature/batch.h"

namespace efda {

// A row that is in none of these was only scored.
struct Applied {
  std::size_t learned = 0;    // Labelled events, and the first labels of earlier ones.
  std::size_t corrected = 0;  // Labels that replaced another.
  std::size_t retracted = 0;
  std::size_t duplicates = 0;
  Indices waiting;                // The rows of labels whose events have not come.
  std::vector<Refusal> refusals;  // In order of row.

  // The corrections and retractions left the model as if the old labels had never come.
  bool exact = true;

  std::vector<Alarm> alarms;
};

// What a rollback has taken back.
struct Undone {
  std::uint64_t learned_before = 0;  // The labelled events in the model.
  std::uint64_t learned = 0;
  std::uint64_t labels = 0;       // Remembered events that are pending again.
  std::uint64_t corrections = 0;  // Those that have another label again.
  std::uint64_t waiting = 0;      // Labels that had come without their events.
};

struct ApplyOptions {
  // Logs the events without ids too, unless none has a label, so that no checkpoint is needed.
  bool logs_all = false;

  // Also shows the sink what the events that come again were served.
  bool repeats = false;

  // For a batch that format 1 had logged: what its events with a label or an id were served.
  std::string_view served;
};

}  // namespace efda
