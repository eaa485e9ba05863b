// A socket's connection events, such as ZMQ_EVENT_DISCONNECTED.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>

#include "base/text.h"
#include "net/frames.h"

namespace efda::net {

class Monitor {
 public:
  // `watched` must outlive this.
  Monitor(zmq::context_t& context, zmq::socket_t& watched, int events)
      : watched_(watched), socket_(context, zmq::socket_type::pair) {
    const std::string address = "inproc://monitor-" + RandomName();
    Uninterrupted([&] {
      if (zmq_socket_monitor(watched.handle(), address.c_str(), events) != 0) throw zmq::error_t();
    });

    socket_.set(zmq::sockopt::rcvhwm, 0);  // A full queue would freeze the whole context.
    Uninterrupted([&] { socket_.connect(address); });
  }

  Monitor(const Monitor&) = delete;
  ~Monitor() { zmq_socket_monitor(watched_.handle(), nullptr, 0); }

  [[nodiscard]] zmq::socket_t& socket() { return socket_; }

  // Never waits.
  std::optional<int> Next() {
    zmq::message_t frame;
    if (!ReceiveFrame(socket_, frame)) return std::nullopt;

    std::uint16_t event = 0;
    std::memcpy(&event, frame.data(), sizeof(event));
    SkipRest(socket_, frame);  // The address.
    return event;
  }

 private:
  zmq::socket_t& watched_;
  zmq::socket_t socket_;
};

}  // namespace efda::net
