// /metrics, in Prometheus's text format. docs/monitoring.md lists the series.
#pragma once

#include <string>

#include "daemon/http/visits.h"

namespace efda::daemon::http {

std::string MetricsText(Visits& visits);

}  // namespace efda::daemon::http
