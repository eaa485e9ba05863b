#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "net/endpoint.h"

namespace efda::daemon {

// See docs/http.md.
struct Http {
  std::optional<net::Endpoint> address;  // Unset, nothing is served.
  std::vector<std::string> hosts;        // Further names that a Host header may have.

  // Each is empty for none.
  std::string token;
  std::string write_token;
  Path certificate;
  Path key;

  bool cleartext = false;  // Allows writing without TLS, even beyond this machine.
};

}  // namespace efda::daemon
