#pragma once

#include <optional>
#include <string>
#include <vector>

#include "net/endpoint.h"

namespace efda::daemon {

// The metrics and the dashboard. See docs/monitoring.md.
struct Http {
  std::optional<net::Endpoint> address;  // Unset, nothing is served.
  std::string token;                     // Empty for none.
  std::vector<std::string> hosts;        // Further names that a Host header may have.
};

}  // namespace efda::daemon
