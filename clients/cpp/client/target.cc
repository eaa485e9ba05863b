#include "client/target.h"

#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "net/frames.h"
#include "net/state_dir.h"
#include "net/transport.h"

namespace efda::client {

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
  static auto* const context = new zmq::context_t;
  return *context;
}

bool WaitForInput(std::initializer_list<zmq::socket_ref> sockets, Duration timeout) {
  std::vector<zmq::pollitem_t> items;
  for (zmq::socket_ref socket : sockets) items.push_back({socket.handle(), 0, ZMQ_POLLIN, 0});
  return zmq_poll(items.data(), static_cast<int>(items.size()), timeout.count()) > 0;
}

}  // namespace efda::client
