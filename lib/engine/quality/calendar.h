// Features that only tell the time, such as a weekday. They change by their nature.
#pragma once

#include "feature/schema.h"

namespace efda {

// By its name; or by its levels, if all of those name weekdays or months, or are dates.
bool FollowsCalendar(const Schema& schema, const Feature& feature);

}  // namespace efda
