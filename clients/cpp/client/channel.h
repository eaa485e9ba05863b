// Requests to the control socket, any number under way at once. It reconnects, and sends again what
// has not been answered, so a request that changes anything must carry an origin.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "base/error.h"
#include "client/target.h"
#include "efda/v1/control.pb.h"
#include "net/frames.h"
#include "net/monitor.h"

namespace efda::client {

struct Response {
  v1::Reply reply;
  net::Frames attachments;
};

class Channel {
 public:
  // Throws if it finds no daemon, or is not let in.
  explicit Channel(Target target);

  // Gives the request its id. Throws if it is too large.
  void Send(v1::Request& request, std::span<const std::string_view> attachments = {});

  // The response to the oldest request, if it comes within `wait`. Throws the daemon's error, or
  // its own once the daemon has been silent for the target's timeout; all requests are then given
  // up.
  std::optional<Response> Receive(Duration wait);
  Response Receive();

  [[nodiscard]] std::size_t pending() const { return pending_.size(); }
  [[nodiscard]] std::size_t pending_bytes() const { return pending_bytes_; }
  [[nodiscard]] const Target& target() const { return target_; }
  [[nodiscard]] const net::Endpoint& endpoint() const { return link_->endpoint; }

 private:
  struct Link {
    Link(const Target& target, net::Endpoint address);

    net::Endpoint endpoint;
    zmq::socket_t socket;
    net::Monitor monitor;
    bool connected = false;
  };

  struct Pending {
    std::uint64_t id = 0;
    net::Frames frames;
    std::optional<Response> response;
  };

  void FollowConnection();
  void Transmit(Pending& pending);
  void TransmitAll();
  void ReadResponses();
  void Accept(Response response);
  void Wait(Duration longest);
  [[noreturn]] void GiveUp(const Error& error);
  [[nodiscard]] Error NoDaemon() const;

  Target target_;
  std::unique_ptr<Link> link_;
  bool handshake_failed_ = false;

  std::deque<Pending> pending_;
  std::size_t pending_bytes_ = 0;
  std::uint64_t last_id_ = 0;

  Clock::time_point last_progress_;
  Clock::time_point resend_at_;
  std::string excuse_;  // Why the daemon last asked for a request to be sent again.
};

}  // namespace efda::client
