// Where a numeric feature's fitted distributions lie.
#pragma once

#include <utility>

#include "learn/marginals.h"

namespace efda::charts {

// Nearly all of each of these classes lies between the two. NaN if none has an estimate.
std::pair<double, double> RangeOf(const NumberMarginal& marginal, const Indices& classes);

}  // namespace efda::charts
