// The values that a numeric feature can take.
#pragma once

#include <cmath>
#include <string>

#include "base/limits.h"

namespace efda {

struct Support {
  double lowest = -limits::kMagnitude;
  double highest = limits::kMagnitude;
  bool whole = false;
  std::string description;  // As in "a value above 0". Empty for any number.

  [[nodiscard]] bool Contains(double value) const {
    return value >= lowest && value <= highest && (!whole || value == std::floor(value));
  }
};

}  // namespace efda
