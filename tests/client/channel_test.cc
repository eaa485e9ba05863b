// A channel against a stand-in for the daemon, on loopback and in the test's own thread.
#include "client/channel.h"

#include <sys/time.h>

#include <csignal>

#include "testing/errors.h"
#include "testing/folder.h"

namespace efda::test {
namespace {

using namespace std::chrono_literals;
using client::Channel;
using client::Target;

// Interrupts the main thread every 50 microseconds, as a profiler might.
class Signals {
 public:
  Signals() { Every(50); }
  Signals(const Signals&) = delete;
  ~Signals() { Every(0); }

 private:
  static void Every(suseconds_t microseconds) {
    std::signal(SIGALRM, [](int) {});
    const itimerval timer{{0, microseconds}, {0, microseconds}};
    setitimer(ITIMER_REAL, &timer, nullptr);
  }
};

class ChannelTest : public testing::Test {
 protected:
  // Returns where it listens. With `keys`, it speaks CURVE.
  net::Endpoint Listen(const std::string& address, const std::optional<net::KeyPair>& keys = {}) {
    server_.close();
    server_ = zmq::socket_t(context_.emplace(), zmq::socket_type::router);
    server_.set(zmq::sockopt::linger, 0);
    if (keys) {
      server_.set(zmq::sockopt::curve_server, true);
      server_.set(zmq::sockopt::curve_secretkey, keys->secret_key);
    }
    server_.bind(address);
    return net::Endpoint(server_.get(zmq::sockopt::last_endpoint));
  }

  // Sends every request back. An empty one with an id is a valid reply to itself.
  client::Response Call(Channel& channel, const std::vector<std::string_view>& attachments = {}) {
    v1::Request request;
    channel.Send(request, attachments);
    while (true) {
      if (net::Frames frames = net::Receive(server_); !frames.empty()) net::Send(server_, frames);
      if (auto response = channel.Receive(0ms)) return std::move(*response);
    }
  }

  std::optional<zmq::context_t> context_;  // Its end frees the port.
  zmq::socket_t server_;
};

TEST_F(ChannelTest, SignalsBreakNoCall) {
  const Target target{.control = Listen("tcp://127.0.0.1:*"), .connect_timeout = 10s};
  const Signals signals;
  Channel channel(target);
  for (int call = 0; call < 500; ++call) {
    ASSERT_EQ(Call(channel, {"a", "b", "c"}).attachments.size(), 3);
  }
}

TEST_F(ChannelTest, ConnectsAgainAfterAFailedHandshake) {
  const Folder folder;
  net::GenerateKeyFiles(folder / "server");
  const net::Endpoint endpoint = Listen("tcp://127.0.0.1:*");
  Channel channel({.control = endpoint, .connect_timeout = 10s, .timeout = 1s});
  Call(channel);

  Listen(endpoint.text(), net::ReadKeyPair(folder / "server.key"));
  EXPECT_THAT([&] { Call(channel); }, Fails(Cause::kForbidden, "handshake"));

  Listen(endpoint.text());
  EXPECT_NO_THROW(Call(channel));
}

}  // namespace
}  // namespace efda::test
