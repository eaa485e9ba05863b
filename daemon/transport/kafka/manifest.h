// Keeps daemons of different models out of one group. The first record of the topic of shares says
// what the group learns, so the broker's order decides between daemons that start together.
#pragma once

#include <stop_token>

#include "daemon/transport/kafka/plan.h"

namespace efda::daemon {

// Writes the plan's manifest if the group has none. Throws, and names the difference, if the
// group's is another.
void CheckManifest(const Plan& plan, const std::stop_token& stop);

}  // namespace efda::daemon
