// Who may connect, and whom the daemon connects to. See docs/security.md.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "daemon/core/access.h"
#include "daemon/core/event_format.h"
#include "net/endpoint.h"
#include "net/keys.h"

namespace efda::daemon {

struct Security {
  net::KeyPair keys;
  std::map<std::string, Access> clients;  // By public key.
};

// A publisher that the daemon connects to.
struct Upstream {
  net::Endpoint endpoint;
  std::optional<std::string> server_key;  // For CURVE.
  bool cleartext = false;                 // Allows no CURVE, even beyond this machine.
  std::string topic;                      // What its messages must start with.
  EventFormat format;
};

}  // namespace efda::daemon
