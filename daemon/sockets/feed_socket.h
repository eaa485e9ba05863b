// Receives the feed: on the socket that the daemon binds, or from one upstream publisher.
#pragma once

#include <optional>

#include "daemon/service/feed.h"
#include "daemon/sockets/gate.h"
#include "net/monitor.h"

namespace efda::daemon {

class FeedSocket {
 public:
  FeedSocket(Loop& loop, zmq::context_t& context, Gate& gate, const net::Endpoint& endpoint,
             Feed& feed);
  FeedSocket(Loop& loop, zmq::context_t& context, Gate& gate, const Upstream& upstream, Feed& feed);

  [[nodiscard]] const net::Endpoint& endpoint() const { return listener_.endpoint; }
  [[nodiscard]] bool connected() const { return connected_; }
  [[nodiscard]] std::optional<Clock::time_point> last_message() const { return last_message_; }

  // Takes in queued messages, up to about a batch. False if there were none.
  bool Step();

  // For an upstream publisher, about once a second: follows the connection, and mends it.
  void Tend();

 private:
  void Connect();

  Feed& feed_;
  zmq::socket_t socket_;
  Listener listener_;
  std::optional<net::Monitor> monitor_;
  Watcher watcher_;

  std::optional<Clock::time_point> last_message_;
  bool connected_ = false;
  bool was_dropped_ = false;  // The last event was a disconnection.
};

}  // namespace efda::daemon
