// The options of a connection that the daemon and its clients both need.
#pragma once

#include <zmq.hpp>

#include "net/endpoint.h"

namespace efda::net {

// Before binding or connecting, which is when libzmq reads them.
inline void SetTransport(zmq::socket_t& socket, const Endpoint& endpoint) {
  socket.set(zmq::sockopt::ipv6, endpoint.is_ipv6());

  // Whoever only listens would wait for ever for a peer whose machine has lost power. ZMTP
  // heartbeats would find that out too, but can abort libzmq 4.3.4.
  socket.set(zmq::sockopt::tcp_keepalive, 1);
  socket.set(zmq::sockopt::tcp_keepalive_idle, 30);
  socket.set(zmq::sockopt::tcp_keepalive_intvl, 10);
  socket.set(zmq::sockopt::tcp_keepalive_cnt, 3);
}

}  // namespace efda::net
