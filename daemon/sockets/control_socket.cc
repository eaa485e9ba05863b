#include "daemon/sockets/control_socket.h"

#include "base/limits.h"

namespace efda::daemon {
namespace {

constexpr std::size_t kUnreadBytes = 32 * limits::kMebibyte;
constexpr std::size_t kEnvelopeFrames = 8;
constexpr std::size_t kEnvelopeFrameBytes = 255;

zmq::socket_t MakeSocket(zmq::context_t& context) {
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

ControlSocket::ControlSocket(Loop& loop, zmq::context_t& context, Gate& gate,
                             const net::Endpoint& endpoint, Commands& commands)
    : commands_(commands),
      socket_(MakeSocket(context)),
      listener_(gate.Bind(socket_, endpoint, Access::kRead)),
      watcher_(loop, socket_, [this] { Step(); }, &commands.backlog) {}

void ControlSocket::Step() {
  const auto frames = std::make_shared<net::Frames>(net::Receive(socket_));
  if (frames->empty()) return;

  const std::size_t envelope = EnvelopeSize(*frames);
  zmq::message_t request = std::move((*frames)[envelope]);
  Call call{.connection = frames->front().to_string(), .access = listener_.AccessOf(request)};
  for (const zmq::message_t& frame : std::span(*frames).subspan(envelope + 1)) {
    call.attachments.push_back(frame.to_string_view());
  }

  // Copied, because a received frame can keep a much larger buffer alive.
  for (zmq::message_t& frame : std::span(*frames).first(envelope)) {
    frame = zmq::message_t(frame.data(), frame.size());
  }

  Unread& unread = unread_[call.connection];
  if (!unread) unread = std::make_shared<std::atomic<std::size_t>>(0);
  call.is_behind = [unread] { return *unread > kUnreadBytes; };
  call.respond = [this, frames, envelope, unread](Answer answer) {
    const bool is_pipelined = *unread > 0;
    frames->resize(envelope);
    for (std::string& bytes : answer.frames) {
      frames->push_back(CountedBytes::Frame(std::move(bytes), unread));
    }
    if (!answer.awaits) return Send(*frames);
    commands_.journal().WhenStored(*answer.awaits, [this, frames] { Send(*frames); }, is_pipelined);
  };
  commands_.Submit(request.to_string_view(), std::move(call));
}

void ControlSocket::Send(net::Frames& frames) {
  try {
    if (!net::Send(socket_, frames)) ++dropped_replies_;
  } catch (const zmq::error_t& error) {
    if (error.num() != EHOSTUNREACH) throw;
    ++dropped_replies_;
  }
  watcher_.Check();
}

void ControlSocket::ForgetIdleClients() {
  std::erase_if(unread_, [](const auto& entry) { return entry.second.use_count() == 1; });
}

}  // namespace efda::daemon
