#include "daemon/sockets/posterior_socket.h"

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

zmq::socket_t MakeSocket(zmq::context_t& context) {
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

PosteriorSocket::PosteriorSocket(Loop& loop, zmq::context_t& context, Gate& gate,
                                 const net::Endpoint& endpoint)
    : loop_(loop),
      timer_(loop.io()),
      socket_(MakeSocket(context)),
      listener_(gate.Bind(socket_, endpoint, Access::kRead)),
      watcher_(loop, socket_, [this] { GreetSubscriber(); }) {}

void PosteriorSocket::Send(v1::Posteriors& posteriors, const Stream& stream) {
  posteriors.set_epoch(stream.epoch);
  posteriors.set_sequence(stream.sequence);
  SendOn(socket_, wire::Topic(posteriors.model()), posteriors);
}

void PosteriorSocket::Publish(v1::Posteriors& posteriors) {
  Stream& stream = streams_[posteriors.model()];
  if (stream.epoch == 0) stream.epoch = epochs_() | 1;

  Send(posteriors, stream);
  stream.sequence += posteriors.rows();
  watcher_.Check();
}

void PosteriorSocket::Publish(const v1::Alarm& alarm) {
  spdlog::warn("drift in the model {}: {}{}", alarm.model(), alarm.change(),
               alarm.feature().empty() ? "" : " of " + Quoted(alarm.feature()));
  SendOn(socket_, wire::AlarmTopic(alarm.model()), alarm);
  watcher_.Check();
}

void PosteriorSocket::SendHeartbeat(const std::string& model) {
  v1::Posteriors heartbeat;
  heartbeat.set_model(model);
  const auto stream = streams_.find(model);
  Send(heartbeat, stream == streams_.end() ? Stream() : stream->second);
}

void PosteriorSocket::SendHeartbeats() {
  for (const auto& [model, stream] : streams_) SendHeartbeat(model);
  watcher_.Check();
}

void PosteriorSocket::SpreadHeartbeats(const std::string& after) {
  constexpr int kAtOnce = 64;
  constexpr std::chrono::milliseconds kPause(10);

  auto stream = streams_.upper_bound(after);
  for (int sent = 0; stream != streams_.end() && sent < kAtOnce; ++sent) {
    SendHeartbeat((stream++)->first);
  }
  watcher_.Check();
  if (stream == streams_.end()) return;

  timer_.expires_after(kPause);
  timer_.async_wait(loop_.Handler([this, last = std::prev(stream)->first](auto error) {
    if (!error) SpreadHeartbeats(last);
  }));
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
