// A ZeroMQ address of one of the two sorts that efda uses: ipc://PATH or tcp://HOST:PORT.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/file.h"

namespace efda::net {

class Endpoint {
 public:
  // Throws for any other sort, and for a path that is too long or not UTF-8.
  explicit Endpoint(std::string_view text);

  // With an absolute path, and "localhost" as its address.
  [[nodiscard]] const std::string& text() const { return text_; }

  [[nodiscard]] const std::optional<Path>& ipc_path() const { return ipc_path_; }

  // Of tcp, as they are written: an IPv6 address is in brackets, and the port may be "*".
  [[nodiscard]] const std::string& host() const { return host_; }
  [[nodiscard]] const std::string& port() const { return port_; }

  // Only this machine can reach it: ipc, or a loopback address.
  [[nodiscard]] bool is_local() const;
  [[nodiscard]] bool is_ipv6() const { return host_.starts_with('['); }

  // Where a client that reached the daemon at `control` finds this, which the daemon has bound.
  [[nodiscard]] Endpoint SeenFrom(const Endpoint& control) const;

 private:
  std::string text_;
  std::optional<Path> ipc_path_;
  std::string host_;
  std::string port_;
};

}  // namespace efda::net
