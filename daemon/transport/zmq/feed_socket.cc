#include "daemon/transport/zmq/feed_socket.h"

#include <spdlog/spdlog.h>

#include "base/text.h"
#include "daemon/transport/zmq/connections.h"
#include "net/frames.h"
#include "value/spelling.h"
#include "wire/parse.h"

namespace efda::daemon {
namespace {

constexpr std::size_t kPassedBytes = 32'768;
constexpr std::size_t kTopicBytes = 255;

// A stray message to a socket that nobody uses must not fail the health check for ever.
constexpr std::chrono::minutes kFaultLife(5);

// A relay that is stuck still answers TCP's keepalives, but passes on no heartbeat.
constexpr std::chrono::milliseconds kHeartbeatInterval(2000);
constexpr std::chrono::milliseconds kHeartbeatTimeout(10'000);

// Some publishers write the topic, a space and the event in one frame.
std::string_view WithoutTopic(std::string_view frame, std::string_view prefix) {
  const std::size_t space =
      frame.substr(0, kTopicBytes).find(' ', prefix.size() - prefix.ends_with(' '));
  return space == std::string_view::npos ? frame : frame.substr(space + 1);
}

zmq::socket_t MakeSubscriber(zmq::context_t& context, const std::string& prefix) {
  zmq::socket_t socket(context, zmq::socket_type::sub);
  socket.set(zmq::sockopt::subscribe, prefix);
  socket.set(zmq::sockopt::linger, 0);
  return socket;
}

}  // namespace

FeedSocket::FeedSocket(boost::asio::io_context& io, zmq::context_t& context,
                       Authenticator& authenticator, const net::Endpoint& endpoint,
                       EventFormat format, Feed& feed)
    : feed_(feed),
      source_{std::move(format)},
      socket_(MakeSubscriber(context, prefix_)),
      listener_(authenticator.Bind(socket_, endpoint, Access::kWrite)),
      watcher_(io, socket_, [this] { Step(); }) {}

FeedSocket::FeedSocket(boost::asio::io_context& io, zmq::context_t& context,
                       Authenticator& authenticator, const Upstream& upstream, Feed& feed)
    : feed_(feed),
      source_{upstream.format},
      prefix_(upstream.topic),
      socket_(MakeSubscriber(context, prefix_)),
      listener_{upstream.endpoint},
      monitor_(std::in_place, context, socket_,
               ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_CONNECT_RETRIED),
      watcher_(io, socket_, [this] { Step(); }) {
  authenticator.Prepare(socket_, upstream);
  socket_.set(zmq::sockopt::heartbeat_ivl, static_cast<int>(kHeartbeatInterval.count()));
  socket_.set(zmq::sockopt::heartbeat_timeout, static_cast<int>(kHeartbeatTimeout.count()));
  watcher_.Use([this] { Connect(); });
}

void FeedSocket::Connect() {
  try {
    net::Uninterrupted([this] { socket_.connect(endpoint().text()); });
  } catch (const zmq::error_t& error) {
    throw Error(Cause::kInvalid, "cannot connect to {}: {}", Printable(endpoint().text()),
                error.what());
  }
}

double FeedSocket::age_seconds() const {
  const Steady::time_point last = last_message_;
  return last == Steady::time_point() ? HUGE_VAL : Seconds(Steady::now() - last);
}

std::string FeedSocket::Fault() const { return source_.health.Fault(kFaultLife); }

// Leaves the event in `frame`. False, with the whole message read, if it has none that may be
// taken.
bool FeedSocket::TakeTopic(zmq::message_t& frame, std::string& topic) {
  topic.clear();
  if (listener_.AccessOf(frame) < Access::kWrite) {
    feed_.Reject(Error(Cause::kForbidden, "this key may not write"));
    net::SkipRest(socket_, frame);
    return false;
  }

  if (frame.more() && frame.size() <= kTopicBytes && !wire::IsEvents(frame.to_string_view())) {
    topic = frame.to_string();
    net::ReceiveFrame(socket_, frame);
  }
  if (!frame.more()) return true;

  const Error error(Cause::kMalformed,
                    "a feed message has extra frames: it is the events, after any topic");
  source_.health.NoteUndecodable(error);
  feed_.Reject(error);
  net::SkipRest(socket_, frame);
  return false;
}

// Small messages of one connection and topic are passed on together.
void FeedSocket::Step() {
  net::Frames messages;
  std::string topic;
  std::size_t bytes = 0;
  const auto pass_on = [&] {
    if (messages.empty()) return;
    Frames charged = connections::Charge(messages);
    charged.is_shed |= is_closed_;
    if (topic.empty() && !prefix_.empty()) {
      for (std::string_view& frame : charged.bytes) frame = WithoutTopic(frame, prefix_);
    }
    feed_.Add(charged, source_, topic.empty() ? Trim(prefix_) : topic);
    messages.clear();
    bytes = 0;
  };

  std::size_t count = 0;
  std::string next_topic;
  for (zmq::message_t frame; count < Batcher::kRows && net::ReceiveFrame(socket_, frame); ++count) {
    const int descriptor = connections::DescriptorOf(frame);
    if (!TakeTopic(frame, next_topic)) {
      connections::Charge({&frame, 1});  // It is no longer unfinished.
      continue;
    }
    if (std::exchange(descriptor_, descriptor) != descriptor || next_topic != topic) pass_on();

    topic.swap(next_topic);
    bytes += messages.emplace_back(std::move(frame)).size();
    if (bytes >= kPassedBytes) pass_on();
  }
  pass_on();
  if (count > 0) last_message_ = Steady::now();
}

void FeedSocket::Close() {
  watcher_.Use([this] {
    Step();
    is_closed_ = true;
  });
}

// An upstream that is held back is read from now and then, or its heartbeats would time out.
void FeedSocket::Tend() {
  watcher_.Use([this] {
    FollowConnection();
    if (age_seconds() > Seconds(kHeartbeatInterval)) connections::Resume(descriptor_);
  });
}

void FeedSocket::FollowConnection() {
  // After a lost connection libzmq retries at once. After a protocol error, such as a frame past
  // the size limit or a refused key, it gives up for good.
  bool has_given_up = was_dropped_;
  const bool was_connected = connected_;
  while (const std::optional<int> event = monitor_->Next()) {
    connected_ = *event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED;
    was_dropped_ = *event == ZMQ_EVENT_DISCONNECTED;
    has_given_up = false;
  }

  const std::string name = Printable(endpoint().text());
  if (connected_ != was_connected) {
    spdlog::info("{} the upstream {}", connected_ ? "connected to" : "lost", name);
  }
  if (!has_given_up || net::IsReadable(socket_)) return;

  feed_.Reject(Error(Cause::kMalformed,
                     "the upstream {} sent an oversized frame, or the handshake failed", name));
  was_dropped_ = false;
  zmq_disconnect(socket_.handle(), endpoint().text().c_str());  // It may be forgotten already.
  Connect();
}

}  // namespace efda::daemon
