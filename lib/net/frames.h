// Protobuf messages as ZeroMQ frames.
#pragma once

#include <cstdint>
#include <vector>

#include <google/protobuf/message_lite.h>
#include <zmq.hpp>

namespace efda::net {

using Frames = std::vector<zmq::message_t>;

inline zmq::message_t Serialise(const google::protobuf::MessageLite& message) {
  zmq::message_t frame(message.ByteSizeLong());
  message.SerializeWithCachedSizesToArray(frame.data<std::uint8_t>());
  return frame;
}

inline bool IsReadable(zmq::socket_t& socket) {
  return (socket.get(zmq::sockopt::events) & ZMQ_POLLIN) != 0;
}

// Reads and drops what is left of the message that `frame` belongs to.
inline void SkipRest(zmq::socket_t& socket, const zmq::message_t& frame) {
  zmq::message_t rest;
  for (bool more = frame.more(); more; more = rest.more()) std::ignore = socket.recv(rest);
}

}  // namespace efda::net
