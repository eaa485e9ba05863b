#include "client/subscriber.h"

#include "base/text.h"
#include "client/control.h"
#include "engine/engine.h"
#include "wire/posteriors.h"

namespace efda::client {

Subscriber::Subscriber(const Target& target, const std::string& model)
    : socket_(Context(), zmq::socket_type::sub) {
  Control control(target);
  const net::Endpoint endpoint = control.Locate(control.Status().posteriors());
  socket_.set(zmq::sockopt::rcvhwm, 4096);
  socket_.set(zmq::sockopt::subscribe, wire::Topic(ModelName(model)));
  target.Connect(socket_, endpoint);

  // The daemon greets each subscription with a heartbeat, though posteriors may come first.
  for (const Clock::time_point deadline = Clock::now() + target.timeout; !ReadMessage();) {
    if (Clock::now() > deadline) {
      throw Error(Cause::kUnavailable, "cannot subscribe at {}", Printable(endpoint.text()));
    }
    WaitForInput({socket_}, std::chrono::milliseconds(100));
  }
  message_is_unread_ = true;
  epoch_ = message_.epoch();
  expected_ = message_.sequence();
}

bool Subscriber::ReadMessage() {
  zmq::message_t frame;
  if (!socket_.recv(frame, zmq::recv_flags::dontwait)) return false;

  if (!frame.more() || !socket_.recv(frame) || frame.more() ||
      !message_.ParseFromArray(frame.data(), static_cast<int>(frame.size()))) {
    throw Error(Cause::kMalformed, "a message that is not efda's posteriors");
  }
  return true;
}

std::optional<Received> Subscriber::Next(Duration timeout) {
  const Clock::time_point deadline = Clock::now() + timeout;
  while (true) {
    if (!std::exchange(message_is_unread_, false) && !ReadMessage()) {
      const auto left = ceil<Duration>(deadline - Clock::now());
      if (left <= Duration() || !WaitForInput({socket_}, left)) return std::nullopt;
      continue;
    }

    const bool restarted = message_.epoch() != epoch_ && epoch_ != 0;
    if (std::exchange(epoch_, message_.epoch()) != message_.epoch()) expected_ = 0;
    const std::uint64_t missed = message_.sequence() - expected_;
    expected_ = message_.sequence() + message_.rows();

    if (message_.rows() > 0 || missed > 0 || restarted)
      return Received{message_, missed, restarted};
  }
}

}  // namespace efda::client
