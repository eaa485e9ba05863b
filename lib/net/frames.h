// Sends and receives ZeroMQ frames, through any signal. Nothing here waits.
#pragma once

#include <cerrno>
#include <cstdint>
#include <span>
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

// A handled signal can fail a send, a receive, a bind, a connect or a question about events, even
// one that does not wait, and whatever SA_RESTART says. The call has then done nothing. It must be
// of one frame: cppzmq's multipart functions would stop in the midst of a message.
auto Uninterrupted(auto call) {
  while (true) {
    try {
      return call();
    } catch (const zmq::error_t& error) {
      if (error.num() != EINTR) throw;
    }
  }
}

inline bool IsReadable(zmq::socket_t& socket) {
  return (Uninterrupted([&] { return socket.get(zmq::sockopt::events); }) & ZMQ_POLLIN) != 0;
}

// False if there is none. Once a message's first frame has come, so have the others.
inline bool ReceiveFrame(zmq::socket_t& socket, zmq::message_t& frame) {
  return Uninterrupted([&] { return socket.recv(frame, zmq::recv_flags::dontwait); }).has_value();
}

// Reads and drops what is left of the message that `frame` belongs to.
inline void SkipRest(zmq::socket_t& socket, const zmq::message_t& frame) {
  zmq::message_t rest;
  for (bool more = frame.more(); more; more = rest.more()) ReceiveFrame(socket, rest);
}

// One message, or no frames if there is none.
inline Frames Receive(zmq::socket_t& socket) {
  Frames frames;
  for (zmq::message_t frame; ReceiveFrame(socket, frame);) {
    if (!frames.emplace_back(std::move(frame)).more()) break;
  }
  return frames;
}

// Takes the frames, as one message. False if there is no room for it.
inline bool Send(zmq::socket_t& socket, std::span<zmq::message_t> frames) {
  for (zmq::message_t& frame : frames) {
    const auto more = &frame == &frames.back() ? zmq::send_flags::none : zmq::send_flags::sndmore;
    if (!Uninterrupted([&] { return socket.send(frame, more | zmq::send_flags::dontwait); })) {
      return false;
    }
  }
  return true;
}

}  // namespace efda::net
