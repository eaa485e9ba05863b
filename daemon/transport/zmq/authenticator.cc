#include "daemon/transport/zmq/authenticator.h"

#include <fcntl.h>

#include <array>
#include <bit>

#include <spdlog/spdlog.h>
#include <boost/asio/local/stream_protocol.hpp>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "net/frames.h"
#include "net/transport.h"

namespace efda::daemon {
namespace {

// ZMQ_ZAP_ENFORCE_DOMAIN: without it, a socket whose handler has gone admits any key.
constexpr int kEnforceDomain = 93;

// Above the product's own limit, so that a message a little too large gets an answer. Past this,
// libzmq drops the connection.
constexpr auto kLargestFrameBytes = static_cast<std::int64_t>(4 * limits::kMessageBytes);

// A subscription is a topic, and libzmq takes a node of memory for each of its bytes.
constexpr std::int64_t kSubscriptionBytes = 4096;

// A ZAP domain names the access that its socket needs, and a user id the access that a client has.
constexpr auto kAccessNames = std::to_array<std::string_view>({"none", "read", "write", "admin"});

std::string_view Name(Access access) { return kAccessNames[static_cast<std::size_t>(access)]; }

std::optional<Access> AccessNamed(std::string_view name) {
  const auto* entry = std::ranges::find(kAccessNames, name);
  if (entry == kAccessNames.end()) return std::nullopt;
  return static_cast<Access>(entry - kAccessNames.begin());
}

void SetCommonOptions(zmq::socket_t& socket, const net::Endpoint& endpoint) {
  const bool is_publisher = socket.get(zmq::sockopt::type) == ZMQ_XPUB;
  socket.set(zmq::sockopt::maxmsgsize, is_publisher ? kSubscriptionBytes : kLargestFrameBytes);
  net::SetTransport(socket, endpoint);
}

bool HasListener(const Path& ipc_path) {
  boost::asio::io_context io;
  boost::asio::local::stream_protocol::socket probe(io);
  boost::system::error_code error;
  return !probe.connect(ipc_path.string(), error);
}

}  // namespace

Access Listener::AccessOf(zmq::message_t& frame) const {
  if (!secured) return Access::kAdmin;
  const char* user = zmq_msg_gets(frame.handle(), "User-Id");
  return AccessNamed(user == nullptr ? "" : user).value_or(Access::kNone);
}

Authenticator::Authenticator(boost::asio::io_context& io, zmq::context_t& context,
                             std::optional<Security> security)
    : security_(std::move(security)), socket_(context, zmq::socket_type::rep) {
  socket_.set(zmq::sockopt::linger, 0);
  net::Uninterrupted([this] { socket_.bind("inproc://zeromq.zap.01"); });
  watcher_.emplace(io, socket_, [this] { AnswerOne(); });
}

// Binding would take the path from whoever has it, and delete any file that is there.
void Authenticator::Claim(const Path& ipc_path) {
  const std::string name = Printable(ipc_path.string());
  const auto status = symlink_status(ipc_path);
  if (exists(status) && !is_socket(status)) {
    throw Error(Cause::kAlreadyExists, "cannot bind {}: a file that is no socket is there", name);
  }

  const File& lock =
      locks_.emplace_back(ipc_path.string() + ".lock", O_RDWR | O_CREAT | O_NOFOLLOW);
  if (!lock.TryLock() || HasListener(ipc_path)) {
    throw Error(Cause::kAlreadyExists,
                "cannot bind {}: it is in use, by another daemon or another socket", name);
  }
}

Listener Authenticator::Bind(zmq::socket_t& socket, const net::Endpoint& endpoint, Access needed) {
  SetCommonOptions(socket, endpoint);
  if (endpoint.ipc_path()) Claim(*endpoint.ipc_path());

  const bool secured = security_ && !endpoint.ipc_path();
  try {
    if (secured) {
      socket.set(zmq::sockopt::curve_server, true);
      socket.set(zmq::sockopt::curve_secretkey, security_->keys.secret_key);
      socket.set(zmq::sockopt::zap_domain, Name(needed));
      socket.set(zmq::sockopt::integral_option<kEnforceDomain, int>(), 1);
    }
    net::Uninterrupted([&] { socket.bind(endpoint.text()); });
  } catch (const zmq::error_t& error) {
    throw Error(Cause::kUnavailable, "cannot bind {}: {}", Printable(endpoint.text()),
                error.what());
  }
  return {net::Endpoint(socket.get(zmq::sockopt::last_endpoint)), secured};
}

void Authenticator::Prepare(zmq::socket_t& socket, const Upstream& upstream) const {
  SetCommonOptions(socket, upstream.endpoint);
  if (upstream.server_key) net::SecureClient(socket, security_->keys, *upstream.server_key);
}

// One request of the ZeroMQ Authentication Protocol (RFC 27).
void Authenticator::AnswerOne() {
  enum Frame : std::uint8_t { kVersion, kId, kDomain, kAddress, kName, kMechanism, kKey, kFrames };
  const net::Frames request = net::Receive(socket_);
  if (request.empty()) return;

  Access access = Access::kNone;
  std::array<char, 41> key{};
  if (security_ && request.size() == kFrames && request[kMechanism].to_string_view() == "CURVE" &&
      request[kKey].size() == 32) {
    zmq_z85_encode(key.data(), request[kKey].data<std::uint8_t>(), request[kKey].size());
    const auto client = security_->clients.find(key.data());
    if (client != security_->clients.end()) access = client->second;
  }

  const std::optional<Access> needed = AccessNamed(request.at(kDomain).to_string_view());
  const bool admitted = access != Access::kNone && needed && access >= *needed;
  if (!admitted && (++denied_ <= 16 || std::has_single_bit(denied()))) {
    spdlog::warn("denied {} with the key {}, which may not {} ({} denied so far)",
                 Printable(request.at(kAddress).to_string_view()), key.data(),
                 Name(needed.value_or(Access::kNone)), denied());
  }

  net::Frames reply;
  for (const std::string_view text :
       std::to_array<std::string_view>({"1.0", request.at(kId).to_string_view(),
                                        admitted ? "200" : "400", "", Name(access), ""})) {
    reply.emplace_back(text);
  }
  net::Send(socket_, reply);
}

}  // namespace efda::daemon
