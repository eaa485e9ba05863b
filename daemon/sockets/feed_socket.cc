#include "daemon/sockets/feed_socket.h"

#include <spdlog/spdlog.h>

#include "base/text.h"
#include "net/frames.h"

namespace efda::daemon {
namespace {

zmq::socket_t MakeSocket(zmq::context_t& context) {
  zmq::socket_t socket(context, zmq::socket_type::sub);
  socket.set(zmq::sockopt::subscribe, "");
  socket.set(zmq::sockopt::linger, 0);
  return socket;
}

}  // namespace

FeedSocket::FeedSocket(Loop& loop, zmq::context_t& context, Gate& gate,
                       const net::Endpoint& endpoint, Feed& feed)
    : feed_(feed),
      socket_(MakeSocket(context)),
      listener_(gate.Bind(socket_, endpoint, Access::kWrite)),
      watcher_(loop, socket_, [this] { Step(); }, &feed.backlog) {}

FeedSocket::FeedSocket(Loop& loop, zmq::context_t& context, Gate& gate, const Upstream& upstream,
                       Feed& feed)
    : feed_(feed),
      socket_(MakeSocket(context)),
      listener_{upstream.endpoint},
      monitor_(std::in_place, context, socket_,
               ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_CONNECT_RETRIED),
      watcher_(loop, socket_, [this] { Step(); }, &feed.backlog) {
  gate.Prepare(socket_, upstream);
  Connect();
}

void FeedSocket::Connect() {
  try {
    net::Uninterrupted([this] { socket_.connect(endpoint().text()); });
  } catch (const zmq::error_t& error) {
    throw Error(Cause::kInvalid, "cannot connect to {}: {}", Printable(endpoint().text()),
                error.what());
  }
  watcher_.Check();
}

bool FeedSocket::Step() {
  zmq::message_t frame;
  std::size_t rows = 0;
  std::size_t bytes = 0;
  while (rows < Feed::kGatheredRows && bytes < Feed::kGatheredBytes &&
         net::ReceiveFrame(socket_, frame)) {
    bytes += frame.size();
    if (frame.more() || listener_.AccessOf(frame) < Access::kWrite) {
      feed_.Reject(frame.more() ? Error(Cause::kMalformed, "a feed message has extra frames")
                                : Error(Cause::kForbidden, "this key may not write"));
      net::SkipRest(socket_, frame);
      ++rows;
    } else {
      rows += std::max<std::size_t>(feed_.Add(frame.to_string_view()), 1);
    }
  }

  if (rows > 0) last_message_ = Clock::now();
  return rows > 0;
}

void FeedSocket::Tend() {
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
  if (!has_given_up || net::IsReadable(socket_)) return watcher_.Check();

  feed_.Reject(Error(Cause::kMalformed,
                     "the upstream {} sent an oversized frame, or the handshake failed", name));
  was_dropped_ = false;
  zmq_disconnect(socket_.handle(), endpoint().text().c_str());  // It may be forgotten already.
  Connect();
}

}  // namespace efda::daemon
