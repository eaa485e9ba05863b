#include "client/target.h"

#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "net/frames.h"
#include "net/state_dir.h"
#include "net/transport.h"

namespace efda::client {
namespace {

// For a socket, its monitor and its connection. ZeroMQ opens that in the background, where a lack
// of descriptors would look like a daemon that does not answer.
bool HasSpareDescriptors() {
  std::array<int, 16> spares{};
  for (int& spare : spares) spare = eventfd(0, EFD_CLOEXEC);
  for (const int spare : spares) {
    if (spare >= 0) close(spare);
  }
  return std::ranges::min(spares) >= 0;
}

void MakeRoomForSocket() {
  while (!HasSpareDescriptors()) {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    const rlimit raised{std::min(2 * limit.rlim_cur, limit.rlim_max), limit.rlim_max};
    if (raised.rlim_cur <= limit.rlim_cur || setrlimit(RLIMIT_NOFILE, &raised) != 0) {
      throw Error(Cause::kLimit,
                  "this process has reached its limit of {} open files; close some publishers or "
                  "clients, or raise the hard limit (ulimit -Hn, or LimitNOFILE in a service)",
                  limit.rlim_cur);
    }
  }
}

}  // namespace

std::optional<net::Endpoint> Target::FindControl() const {
  if (control) return control;
  return net::NotedControl(state_dir.empty() ? net::DefaultStateDir() : state_dir);
}

void Target::Connect(zmq::socket_t& socket, const net::Endpoint& endpoint) const {
  socket.set(zmq::sockopt::linger, 0);
  socket.set(zmq::sockopt::reconnect_ivl, 20);
  socket.set(zmq::sockopt::reconnect_ivl_max, 250);
  net::SetTransport(socket, endpoint);
  if (keys && !endpoint.ipc_path()) {
    net::SecureClient(socket, keys->own, keys->server);
  } else if (!endpoint.is_local()) {
    throw Error(Cause::kForbidden,
                "{} is beyond ipc and loopback, so it needs a key and the server's key",
                Printable(endpoint.text()));
  }

  try {
    net::Uninterrupted([&] { socket.connect(endpoint.text()); });
  } catch (const zmq::error_t& error) {
    throw Error(Cause::kInvalid, "cannot connect to {}: {}", Printable(endpoint.text()),
                error.what());
  }
}

zmq::context_t& Context() {
  // Never ended: that would wait for the sockets of clients that are static themselves.
  static auto* const context = [] {
    auto* made = new zmq::context_t;
    made->set(zmq::ctxopt::max_sockets, made->get(zmq::ctxopt::socket_limit));
    return made;
  }();
  return *context;
}

zmq::socket_t OpenSocket(zmq::socket_type type) {
  MakeRoomForSocket();
  return {Context(), type};
}

bool WaitForInput(std::initializer_list<zmq::socket_ref> sockets, Duration timeout) {
  std::vector<zmq::pollitem_t> items;
  for (zmq::socket_ref socket : sockets) items.push_back({socket.handle(), 0, ZMQ_POLLIN, 0});
  return zmq_poll(items.data(), static_cast<int>(items.size()), timeout.count()) > 0;
}

}  // namespace efda::client
