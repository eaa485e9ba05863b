#include "daemon/transport/zmq/feed_socket.h"

#include <spdlog/spdlog.h>

#include "base/text.h"
#include "daemon/transport/zmq/connections.h"
#include "net/frames.h"

namespace efda::daemon {
namespace {

constexpr std::size_t kPassedBytes = 32'768;

// A relay that is stuck still answers TCP's keepalives, but passes on no heartbeat.
constexpr std::chrono::milliseconds kHeartbeatInterval(2000);
constexpr std::chrono::milliseconds kHeartbeatTimeout(10'000);

zmq::socket_t MakeSubscriber(zmq::context_t& context) {
  zmq::socket_t socket(context, zmq::socket_type::sub);
  socket.set(zmq::sockopt::subscribe, "");
  socket.set(zmq::sockopt::linger, 0);
  return socket;
}

}  // namespace

FeedSocket::FeedSocket(boost::asio::io_context& io, zmq::context_t& context,
                       Authenticator& authenticator, const net::Endpoint& endpoint, Feed& feed)
    : feed_(feed),
      socket_(MakeSubscriber(context)),
      listener_(authenticator.Bind(socket_, endpoint, Access::kWrite)),
      watcher_(io, socket_, [this] { Step(); }) {}

FeedSocket::FeedSocket(boost::asio::io_context& io, zmq::context_t& context,
                       Authenticator& authenticator, const Upstream& upstream, Feed& feed)
    : feed_(feed),
      socket_(MakeSubscriber(context)),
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

// Small messages of one connection are passed on together.
void FeedSocket::Step() {
  net::Frames messages;
  std::size_t bytes = 0;
  const auto pass_on = [&] {
    if (messages.empty()) return;
    Frames charged = connections::Charge(messages);
    charged.is_shed |= is_closed_;
    feed_.Add(charged);
    messages.clear();
    bytes = 0;
  };

  std::size_t count = 0;
  for (zmq::message_t frame; count < Batcher::kRows && net::ReceiveFrame(socket_, frame); ++count) {
    const int descriptor = connections::DescriptorOf(frame);
    if (std::exchange(descriptor_, descriptor) != descriptor) pass_on();

    if (frame.more() || listener_.AccessOf(frame) < Access::kWrite) {
      feed_.Reject(frame.more() ? Error(Cause::kMalformed, "a feed message has extra frames")
                                : Error(Cause::kForbidden, "this key may not write"));
      net::SkipRest(socket_, frame);
      connections::Charge({&frame, 1});  // It is no longer unfinished.
      continue;
    }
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
