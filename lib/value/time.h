// Times as people and programs write them.
#pragma once

#include <optional>
#include <string_view>

#include "value/number.h"

namespace efda {

struct Moment {
  double seconds = 0;  // Since 1970. NaN for a missing value.
  int zone = 0;        // As written, in seconds ahead of UTC.
};

// From a number, or from ISO 8601, where no zone means UTC. Nothing if it is no time.
std::optional<Moment> ReadTime(std::string_view text, DecimalMark mark = DecimalMark::kPoint);
std::optional<Moment> ReadTime(double number);

}  // namespace efda
