// Which daemon a client talks to, as whom, and how patiently.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include <zmq.hpp>

#include "base/file.h"
#include "net/endpoint.h"
#include "net/keys.h"

namespace efda::client {

using Clock = std::chrono::steady_clock;
using Duration = std::chrono::milliseconds;

struct Target {
  // The control endpoint; without it, that of the daemon in this state directory; without either,
  // that of the daemon in the default one.
  std::optional<net::Endpoint> control;
  Path state_dir;

  // For a daemon that has keys. They are used over TCP.
  struct Keys {
    net::KeyPair own;
    std::string server;
  };
  std::optional<Keys> keys;

  // How long to look for a daemon at first.
  Duration connect_timeout = std::chrono::seconds(2);

  // How long to wait for it after that, while it is busy, restarting or unable to store.
  Duration timeout = std::chrono::seconds(60);

  // Nothing if no daemon has been started in the state directory yet.
  [[nodiscard]] std::optional<net::Endpoint> FindControl() const;

  // Connects any of the client's sockets.
  void Connect(zmq::socket_t& socket, const net::Endpoint& endpoint) const;
};

// Shared by all of a process's clients.
zmq::context_t& Context();

// A socket of that context. If the process is short of file descriptors, this raises its soft
// limit, and throws at the hard one.
zmq::socket_t OpenSocket(zmq::socket_type type);

// Waits until the socket has input. A signal ends the wait early.
bool WaitForInput(std::initializer_list<zmq::socket_ref> sockets, Duration timeout);

}  // namespace efda::client
