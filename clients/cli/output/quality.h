// Live metrics and drift alarms, for people.
#pragma once

#include <string>

#include "efda/v1/control.pb.h"

namespace efda::cli {

// One line.
std::string Describe(const v1::Alarm& alarm);

// The first model in full, and its figures beside those of its shadows.
void PrintQuality(const v1::Reply::Qualities& qualities, bool whole);

}  // namespace efda::cli
