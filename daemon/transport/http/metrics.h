// /metrics, in Prometheus's text format. docs/monitoring.md lists the series.
#pragma once

#include <string>

#include "charts/activity.h"
#include "daemon/core/service.h"

namespace efda::daemon::http {

std::string MetricsText(const Service& service, const charts::Histogram& latency);

}  // namespace efda::daemon::http
