// Batches that are about earlier events. A Trainer or a Publisher sends them as any other.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "feature/batch.h"

namespace efda::client {

// Gives each event its label, or corrects the one that it has.
inline Batch LateLabels(std::vector<std::string> ids, std::vector<std::string> labels) {
  return {.rows = ids.size(),
          .labels = TextColumn::Of(std::move(labels)),
          .ids = TextColumn::Of(std::move(ids))};
}

// Unlearns and forgets the events.
inline Batch Retraction(std::vector<std::string> ids) {
  return {.rows = ids.size(), .ids = TextColumn::Of(std::move(ids)), .retracts = true};
}

}  // namespace efda::client
