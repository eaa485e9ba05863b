// Receives control requests from REQ and DEALER clients, and sends their replies. What a client has
// not read is bounded, in messages and in bytes.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <string>

#include "daemon/core/commands.h"
#include "daemon/transport/zmq/authenticator.h"
#include "net/frames.h"

namespace efda::daemon {

class ControlSocket {
 public:
  ControlSocket(boost::asio::io_context& io, zmq::context_t& context, Authenticator& authenticator,
                const net::Endpoint& endpoint, Commands& commands);

  [[nodiscard]] const net::Endpoint& endpoint() const { return listener_.endpoint; }
  [[nodiscard]] std::uint64_t dropped_replies() const { return dropped_replies_; }

  // About once a second.
  void ForgetIdleClients();

 private:
  // The bytes of one client's replies that are waiting for storage, or for the client. libzmq's
  // thread counts them down.
  using Unread = std::shared_ptr<std::atomic<std::size_t>>;

  void Step();
  void Send(net::Frames& frames);

  Commands& commands_;
  zmq::socket_t socket_;
  Listener listener_;
  Watcher watcher_;
  std::map<std::string, Unread> unread_;  // By routing id.
  std::atomic<std::uint64_t> dropped_replies_ = 0;
};

}  // namespace efda::daemon
