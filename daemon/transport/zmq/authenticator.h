// Binds the daemon's sockets, and decides who may connect. With keys configured, every TCP socket
// speaks CURVE and admits only the allow-list. An ipc socket admits whoever may open its file.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/file.h"
#include "daemon/transport/zmq/security.h"
#include "daemon/transport/zmq/watcher.h"

namespace efda::daemon {

struct Listener {
  net::Endpoint endpoint;  // With the port that was bound.
  bool secured = false;

  // What the sender of a frame that came in on this socket may do.
  [[nodiscard]] Access AccessOf(zmq::message_t& frame) const;
};

class Authenticator {
 public:
  // It must outlive the sockets that it binds.
  Authenticator(boost::asio::io_context& io, zmq::context_t& context,
                std::optional<Security> security);

  // Clients need at least `needed` to connect. Throws if the address is taken.
  Listener Bind(zmq::socket_t& socket, const net::Endpoint& endpoint, Access needed);

  // Makes a socket ready to connect to a publisher.
  void Prepare(zmq::socket_t& socket, const Upstream& upstream) const;

  [[nodiscard]] std::uint64_t denied() const { return denied_; }

 private:
  void Claim(const Path& ipc_path);
  void AnswerOne();

  std::optional<Security> security_;
  zmq::socket_t socket_;
  std::optional<Watcher> watcher_;
  std::vector<File> locks_;
  std::atomic<std::uint64_t> denied_ = 0;
};

}  // namespace efda::daemon
