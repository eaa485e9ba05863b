// Receives the feed: on the socket that the daemon binds, or from one upstream publisher.
#pragma once

#include <optional>

#include "daemon/core/feed.h"
#include "daemon/transport/zmq/authenticator.h"
#include "net/monitor.h"

namespace efda::daemon {

class FeedSocket {
 public:
  FeedSocket(boost::asio::io_context& io, zmq::context_t& context, Authenticator& authenticator,
             const net::Endpoint& endpoint, EventFormat format, Feed& feed);
  FeedSocket(boost::asio::io_context& io, zmq::context_t& context, Authenticator& authenticator,
             const Upstream& upstream, Feed& feed);

  [[nodiscard]] const net::Endpoint& endpoint() const { return listener_.endpoint; }
  [[nodiscard]] bool connected() const { return connected_; }

  // Empty unless nothing of what it gets can be decoded.
  [[nodiscard]] std::string Fault() const;

  // Of its last message. Infinite before the first.
  [[nodiscard]] double age_seconds() const;

  // Takes in the messages that are queued, and none after those.
  void Close();

  // For an upstream publisher, about once a second: follows the connection, and mends it.
  void Tend();

 private:
  using Steady = std::chrono::steady_clock;

  void Step();
  bool TakeTopic(zmq::message_t& frame, std::string& topic);
  void Connect();
  void FollowConnection();

  Feed& feed_;
  FeedSource source_;
  std::string prefix_;  // That it has subscribed to.
  zmq::socket_t socket_;
  Listener listener_;
  std::optional<net::Monitor> monitor_;
  Watcher watcher_;

  std::atomic<Steady::time_point> last_message_;
  std::atomic<bool> connected_ = false;
  int descriptor_ = -1;  // Of the last message's connection.
  bool is_closed_ = false;
  bool was_dropped_ = false;  // The last event was a disconnection.
};

}  // namespace efda::daemon
