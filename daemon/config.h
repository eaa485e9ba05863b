// What the daemon is started with, from its options and its TOML file. See docs/daemon.md.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "daemon/transport/http/http_config.h"
#include "daemon/transport/kafka/group_config.h"
#include "daemon/transport/zmq/security.h"
#include "engine/spec.h"

namespace efda::daemon {

struct Config {
  Path state_dir;

  // Unset, each is an ipc socket in the state directory.
  std::optional<net::Endpoint> feed;
  std::optional<net::Endpoint> posteriors;
  std::optional<net::Endpoint> control;

  EventFormat feed_format;
  std::vector<Upstream> upstreams;
  std::optional<Security> security;
  Http http;
  std::optional<GroupConfig> kafka;       // Its model is among `models`.
  std::map<std::string, Spec> models;     // Created at the start, unless they exist.
  std::map<std::string, Spec> templates;  // By a prefix and a *: for models made on first use.

  // Unset, each follows the machine.
  std::optional<std::size_t> memory_bytes;
  std::optional<std::size_t> threads;

  std::string log_level = "info";
};

// Throws for a key that is unknown or has a wrong value, naming its line.
Config ReadConfig(const Path& path);

// Throws unless it is the name of a level.
std::string LogLevel(const std::string& given);

// Each throws unless it is a size such as 2GiB, or a number of threads, that a daemon can run with.
std::size_t MemoryBytes(const std::string& given);
std::size_t Threads(std::int64_t given);

// Throws unless it is HOST:PORT.
net::Endpoint HttpAddress(const std::string& given);

// Throws if the token is short, or others can read its file.
std::string ReadToken(const Path& path);

// Throws if a socket would be open beyond this machine without authentication, or if
// one publisher would be heard twice.
void CheckConfig(const Config& config);

}  // namespace efda::daemon
