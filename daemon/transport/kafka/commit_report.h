// What became of the records of one commit.
#pragma once

#include <vector>

#include "efda/v1/control.pb.h"
#include "efda/v1/quality.pb.h"
#include "engine/applied.h"

namespace efda::daemon {

struct CommitReport {
  std::size_t rows = 0;  // That were not refused.
  Applied applied;       // Only its counts.

  std::vector<v1::Refusal> refusals;  // One of no rows is a record that could not be read.
  std::vector<v1::Alarm> alarms;
};

}  // namespace efda::daemon
