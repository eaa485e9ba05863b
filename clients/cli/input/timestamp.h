// Times as files have them.
#pragma once

#include <optional>
#include <string_view>

#include "input/number.h"

namespace efda::cli {

// Seconds since 1970, from that number or from ISO 8601, where no zone means UTC. NaN for a missing
// value; nothing if `text` is no time.
std::optional<double> ReadTime(std::string_view text, DecimalMark mark);

}  // namespace efda::cli
