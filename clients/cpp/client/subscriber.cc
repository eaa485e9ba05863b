#include "client/subscriber.h"

#include "base/text.h"
#include "client/control.h"
#include "engine/engine.h"
#include "wire/posteriors.h"
#include "wire/quality.h"

namespace efda::client {
namespace {

// The daemon greets each subscription to a model with a heartbeat, though posteriors may come
// first. This returns once there is a message to read.
void Subscribe(const Target& target, const std::string& model, zmq::socket_t& socket) {
  Control control(target);
  const net::Endpoint endpoint = control.Locate(control.Status({.limit = 0}).posteriors());
  socket.set(zmq::sockopt::rcvhwm, 4096);
  socket.set(zmq::sockopt::subscribe, wire::Topic(ModelName(model)));
  target.Connect(socket, endpoint);

  const Clock::time_point deadline = Clock::now() + target.timeout;
  while (!WaitForInput({socket}, std::chrono::milliseconds(100))) {
    if (Clock::now() > deadline) {
      throw Error(Cause::kUnavailable, "cannot subscribe at {}", Printable(endpoint.text()));
    }
  }
}

// The frames are a topic and a body.
void ParseBody(const net::Frames& frames, google::protobuf::MessageLite& message) {
  if (frames.size() != 2 ||
      !message.ParseFromArray(frames[1].data(), static_cast<int>(frames[1].size()))) {
    throw Error(Cause::kMalformed, "a message that is not an {}", message.GetTypeName());
  }
}

}  // namespace

// Both subscriptions go to the daemon together, and it takes an alarm far longer to come than that.
AlarmSubscriber::AlarmSubscriber(const Target& target, const std::string& model)
    : socket_(OpenSocket(zmq::socket_type::sub)), topic_(wire::AlarmTopic(ModelName(model))) {
  socket_.set(zmq::sockopt::subscribe, topic_);
  Subscribe(target, model, socket_);
  socket_.set(zmq::sockopt::unsubscribe, wire::Topic(ModelName(model)));
}

std::optional<v1::Alarm> AlarmSubscriber::Next(Duration timeout) {
  const Clock::time_point deadline = Clock::now() + timeout;
  while (WaitForInput({socket_}, std::max(ceil<Duration>(deadline - Clock::now()), Duration()))) {
    const net::Frames frames = net::Receive(socket_);
    if (frames.empty() || frames[0].to_string_view() != topic_) continue;

    v1::Alarm alarm;
    ParseBody(frames, alarm);
    return alarm;
  }
  return std::nullopt;
}

Subscriber::Subscriber(const Target& target, const std::string& model)
    : socket_(OpenSocket(zmq::socket_type::sub)) {
  Subscribe(target, model, socket_);
  message_is_unread_ = ReadMessage();
  epoch_ = message_.epoch();
  expected_ = message_.sequence();
}

bool Subscriber::ReadMessage() {
  const net::Frames frames = net::Receive(socket_);
  if (frames.empty()) return false;

  ParseBody(frames, message_);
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

    if (message_.rows() > 0 || missed > 0 || restarted) {
      return Received{message_, missed, restarted};
    }
  }
}

}  // namespace efda::client
