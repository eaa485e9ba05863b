#include "daemon/transport/zmq/control_socket.h"

#include "base/limits.h"
#include "daemon/transport/zmq/connections.h"

namespace efda::daemon {
namespace {

constexpr std::size_t kUnreadBytes = 32 * limits::kMebibyte;
constexpr std::size_t kEnvelopeFrames = 8;
constexpr std::size_t kEnvelopeFrameBytes = 255;

zmq::socket_t MakeRouter(zmq::context_t& context) {
  zmq::socket_t socket(context, zmq::socket_type::router);
  socket.set(zmq::sockopt::router_mandatory, true);
  socket.set(zmq::sockopt::sndhwm, 4096);
  socket.set(zmq::sockopt::linger, 250);
  return socket;
}

// The routing id and, from REQ or through a proxy, the frames up to an empty one.
std::size_t EnvelopeSize(const net::Frames& frames) {
  for (std::size_t i = 1; i < std::min(frames.size() - 1, kEnvelopeFrames); ++i) {
    if (frames[i].size() > kEnvelopeFrameBytes) break;
    if (frames[i].empty()) return i + 1;
  }
  return 1;
}

// Bytes that count as unread until libzmq has let go of them.
class CountedBytes {
 public:
  using Counter = std::shared_ptr<std::atomic<std::size_t>>;

  static zmq::message_t Frame(std::string bytes, Counter counter) {
    auto* owner = new CountedBytes(std::move(bytes), std::move(counter));
    return {owner->bytes_.data(), owner->bytes_.size(),
            [](void* /*data*/, void* hint) { delete static_cast<CountedBytes*>(hint); }, owner};
  }

 private:
  static constexpr std::size_t kOverheadBytes = 512;

  CountedBytes(std::string bytes, Counter counter)
      : bytes_(std::move(bytes)), counter_(std::move(counter)) {
    *counter_ += bytes_.size() + kOverheadBytes;
  }
  ~CountedBytes() { *counter_ -= bytes_.size() + kOverheadBytes; }

  std::string bytes_;
  Counter counter_;
};

}  // namespace

ControlSocket::ControlSocket(boost::asio::io_context& io, zmq::context_t& context,
                             Authenticator& authenticator, const net::Endpoint& endpoint,
                             Commands& commands)
    : commands_(commands),
      socket_(MakeRouter(context)),
      listener_(authenticator.Bind(socket_, endpoint, Access::kRead)),
      watcher_(io, socket_, [this] { Step(); }) {}

void ControlSocket::Step() {
  net::Frames frames = net::Receive(socket_);
  if (frames.empty()) return;

  // Copied, because a received frame can keep a much larger buffer alive.
  const auto envelope = std::make_shared<std::vector<std::string>>();
  const std::span rest = std::span(frames).subspan(EnvelopeSize(frames));
  for (const zmq::message_t& frame : std::span(frames).first(frames.size() - rest.size())) {
    envelope->push_back(frame.to_string());
  }

  Call call{.connection = envelope->front(), .access = listener_.AccessOf(rest[0])};
  call.frames = connections::Charge(rest);

  Unread& unread = unread_[call.connection];
  if (!unread) unread = std::make_shared<std::atomic<std::size_t>>(0);
  call.is_behind = [unread] { return *unread > kUnreadBytes; };
  call.prepare = [this, envelope, unread](std::vector<std::string> parts) {
    const bool is_pipelined = *unread > 0;
    const auto reply = std::make_shared<net::Frames>(envelope->begin(), envelope->end());
    for (std::string& bytes : parts)
      reply->push_back(CountedBytes::Frame(std::move(bytes), unread));
    return Call::Reply{[this, reply] { watcher_.Use([&] { Send(*reply); }); }, is_pipelined};
  };
  commands_.Submit(std::move(call));
}

void ControlSocket::Send(net::Frames& frames) {
  try {
    if (!net::Send(socket_, frames)) ++dropped_replies_;
  } catch (const zmq::error_t& error) {
    if (error.num() != EHOSTUNREACH) throw;
    ++dropped_replies_;
  }
}

void ControlSocket::ForgetIdleClients() {
  watcher_.Use([this] {
    std::erase_if(unread_, [](const auto& entry) { return entry.second.use_count() == 1; });
  });
}

}  // namespace efda::daemon
