// Telling a row number, a serial id or a clock's tick from a measurement.
#pragma once

#include "feature/rows.h"

namespace efda {

// Whether a column has whole numbers that rise with every event, either at an even pace or not much
// faster than the events do. A file that is sorted by a measurement does neither. The rows are in
// the order of their events, of which any may be left out.
bool CountsEvents(ConstView column, std::span<const Stamp> stamps);

}  // namespace efda
