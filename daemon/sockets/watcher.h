// Runs a handler, on the loop, whenever a ZeroMQ socket has input.
//
// The socket's descriptor only signals changes, and any call on the socket may swallow the signal.
// So the socket itself is asked after every turn, and its owner calls Check() after sending.
#pragma once

#include <chrono>
#include <functional>
#include <utility>

#include <boost/asio/posix/stream_descriptor.hpp>
#include <zmq.hpp>

#include "daemon/threads/backlog.h"
#include "daemon/threads/loop.h"

namespace efda::daemon {

using Clock = std::chrono::steady_clock;

class Watcher {
 public:
  // Handles some of the input, if there is any, without waiting.
  using Step = std::function<void()>;

  // Nothing is read while the backlog is full. It and `socket` must outlive this, and no handler
  // may run after this is gone.
  Watcher(Loop& loop, zmq::socket_t& socket, Step step, Backlog* backlog = nullptr);

  void Check();

 private:
  void Turn();

  Loop& loop_;
  zmq::socket_t& socket_;
  Step step_;
  Backlog* backlog_;
  boost::asio::posix::stream_descriptor descriptor_;
  bool turn_is_due_ = false;  // It is posted, or waits for room.
  bool is_waiting_ = false;
};

}  // namespace efda::daemon
