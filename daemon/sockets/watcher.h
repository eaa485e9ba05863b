// Runs a handler, on Asio, whenever a ZeroMQ socket has input.
//
// The socket's descriptor only signals changes, and any call on the socket may swallow the signal.
// So the socket itself is asked after every turn, and its owner calls Check() after sending.
#pragma once

#include <chrono>
#include <functional>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <zmq.hpp>

namespace efda::daemon {

using Clock = std::chrono::steady_clock;

class Watcher {
 public:
  // Handles some of the input without waiting. False if there was none.
  using Step = std::function<bool()>;

  // `socket` must outlive this, and no handler may run after this is gone.
  Watcher(boost::asio::io_context& io, zmq::socket_t& socket, Step step);

  void Check();

 private:
  void Turn();

  zmq::socket_t& socket_;
  Step step_;
  boost::asio::posix::stream_descriptor descriptor_;
  bool turn_is_posted_ = false;
  bool is_waiting_ = false;
};

}  // namespace efda::daemon
