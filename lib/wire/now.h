// The present, for the programs that drive the engine.
#pragma once

#include "engine/timeline.h"

namespace efda {

inline Time Now() { return std::chrono::system_clock::now().time_since_epoch(); }

}  // namespace efda
