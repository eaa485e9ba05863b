#include "daemon/transport/zmq/posterior_socket.h"

#include <array>

#include <spdlog/spdlog.h>

#include "base/error.h"
#include "base/text.h"
#include "engine/engine.h"
#include "net/frames.h"
#include "wire/posteriors.h"
#include "wire/quality.h"

namespace efda::daemon {
namespace {

zmq::socket_t MakePublisher(zmq::context_t& context) {
  zmq::socket_t socket(context, zmq::socket_type::xpub);
  socket.set(zmq::sockopt::xpub_verbose, true);
  socket.set(zmq::sockopt::sndhwm, 1024);
  socket.set(zmq::sockopt::linger, 250);
  return socket;
}

void SendOn(zmq::socket_t& socket, const std::string& topic,
            const google::protobuf::MessageLite& message) {
  std::array frames{zmq::message_t(topic), net::Serialise(message)};
  net::Send(socket, frames);
}

}  // namespace

PosteriorSocket::PosteriorSocket(boost::asio::io_context& io, zmq::context_t& context,
                                 Authenticator& authenticator, const net::Endpoint& endpoint)
    : timer_(io),
      socket_(MakePublisher(context)),
      listener_(authenticator.Bind(socket_, endpoint, Access::kRead)),
      watcher_(io, socket_, [this] { GreetSubscriber(); }) {}

// A model's posteriors come from one host, so its number stays as it is while the message is
// encoded.
void PosteriorSocket::Publish(v1::Posteriors& posteriors) {
  watcher_.Lock([&] {
    Stream& stream = streams_[posteriors.model()];
    if (stream.epoch == 0) stream.epoch = epochs_() | 1;
    posteriors.set_epoch(stream.epoch);
    posteriors.set_sequence(stream.sequence);
  });

  std::array frames{zmq::message_t(wire::Topic(posteriors.model())), net::Serialise(posteriors)};
  watcher_.Use([&] {
    net::Send(socket_, frames);
    streams_[posteriors.model()].sequence += posteriors.rows();
  });
}

void PosteriorSocket::Publish(const v1::Alarm& alarm) {
  spdlog::warn("drift in the model {}: {}{}", alarm.model(), alarm.change(),
               alarm.feature().empty() ? "" : " of " + Quoted(alarm.feature()));
  watcher_.Use([&] { SendOn(socket_, wire::AlarmTopic(alarm.model()), alarm); });
}

void PosteriorSocket::Forget(const std::string& model) {
  watcher_.Lock([&] { streams_.erase(model); });
}

void PosteriorSocket::SendHeartbeat(const std::string& model) {
  v1::Posteriors heartbeat;
  heartbeat.set_model(model);
  if (const auto stream = streams_.find(model); stream != streams_.end()) {
    heartbeat.set_epoch(stream->second.epoch);
    heartbeat.set_sequence(stream->second.sequence);
  }
  SendOn(socket_, wire::Topic(model), heartbeat);
}

void PosteriorSocket::SendHeartbeats() {
  watcher_.Use([this] {
    for (const auto& [model, stream] : streams_) SendHeartbeat(model);
  });
}

void PosteriorSocket::SpreadHeartbeats() {
  watcher_.Use([this] {
    if (!is_spreading_) SendSomeHeartbeats("");
  });
}

void PosteriorSocket::SendSomeHeartbeats(const std::string& after) {
  constexpr int kAtOnce = 64;
  constexpr std::chrono::milliseconds kPause(10);
  auto stream = streams_.upper_bound(after);
  for (int sent = 0; stream != streams_.end() && sent < kAtOnce; ++sent) {
    SendHeartbeat((stream++)->first);
  }
  is_spreading_ = stream != streams_.end();
  if (!is_spreading_) return;

  timer_.expires_after(kPause);
  timer_.async_wait([this, last = std::prev(stream)->first](auto /*error*/) {
    watcher_.Use([&] { SendSomeHeartbeats(last); });
  });
}

// A heartbeat tells a new subscriber that its subscription is live, and where the numbers stand.
void PosteriorSocket::GreetSubscriber() {
  zmq::message_t frame;
  if (!net::ReceiveFrame(socket_, frame)) return;

  std::string_view topic = frame.to_string_view();
  if (!topic.starts_with('\x01')) return;
  topic.remove_prefix(1);
  if (topic.ends_with('/')) topic.remove_suffix(1);

  try {
    SendHeartbeat(std::string(ModelName(topic)));
  } catch (const Error& error) {
    spdlog::debug("a subscription that no model can match: {}", error.what());
  }
}

}  // namespace efda::daemon
