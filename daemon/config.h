// What the daemon is started with, from its options and its TOML file. See docs/daemon.md.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "daemon/kafka/group_config.h"
#include "engine/spec.h"
#include "net/endpoint.h"
#include "net/keys.h"

namespace efda::daemon {

// Each includes those before it.
enum class Access : std::uint8_t { kNone, kRead, kWrite, kAdmin };

struct Security {
  net::KeyPair keys;
  std::map<std::string, Access> clients;  // By public key.
};

// A publisher that the daemon connects to.
struct Upstream {
  net::Endpoint endpoint;
  std::optional<std::string> server_key;  // For CURVE.
  bool cleartext = false;                 // Allows no CURVE, even beyond this machine.
};

// The metrics and the dashboard. See docs/monitoring.md.
struct Http {
  std::optional<net::Endpoint> address;  // Unset, nothing is served.
  std::string token;                     // Empty for none.
  std::vector<std::string> hosts;        // Further names that a Host header may have.
};

struct Config {
  Path state_dir;

  // Unset, each is an ipc socket in the state directory.
  std::optional<net::Endpoint> feed;
  std::optional<net::Endpoint> posteriors;
  std::optional<net::Endpoint> control;

  std::vector<Upstream> upstreams;
  std::optional<Security> security;
  Http http;
  std::optional<GroupConfig> kafka;    // Its model is among `models`.
  std::map<std::string, Spec> models;  // Created at the start, unless they exist.
  std::string log_level = "info";
};

// Throws for a key that is unknown or has a wrong value, naming its line.
Config ReadConfig(const Path& path);

// Throws unless it is the name of a level.
std::string LogLevel(const std::string& given);

// Throws unless it is HOST:PORT.
net::Endpoint HttpAddress(const std::string& given);

// Throws if the token is short, or others can read its file.
std::string ReadToken(const Path& path);

// Throws if a socket would be open beyond this machine without authentication, or if
// one publisher would be heard twice.
void CheckConfig(const Config& config);

}  // namespace efda::daemon
