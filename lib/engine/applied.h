// What became of a batch, and what is needed to apply it again.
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

  // The model is not as it was, beyond its drift watch.
  bool changed = false;
  std::vector<Alarm> alarms;
};

// What a batch's events were served. That depends on when parameters happened to be refreshed, so a
// batch that is applied again after a crash takes it from here.
struct Tape {
  std::string bytes;
  bool replays = false;  // Otherwise it records.
};

}  // namespace efda
