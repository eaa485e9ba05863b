// Shares a ZeroMQ socket among threads, and runs a handler whenever it has input.
//
// The socket's descriptor only signals changes, and any call on the socket may swallow the signal.
// So the socket itself is asked after every use.
#pragma once

#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>

#include <functional>
#include <mutex>

#include <absl/functional/function_ref.h>
#include <zmq.hpp>

namespace efda::daemon {

class Watcher {
 public:
  // Handles some of the input, if there is any, without waiting.
  using Step = std::function<void()>;

  // `socket` must outlive this, and no handler may run after this is gone.
  Watcher(boost::asio::io_context& io, zmq::socket_t& socket, Step step);

  // Runs `use` as a step is run: with the socket, and its owner's state, to itself.
  void Use(absl::FunctionRef<void()> use);

  // The same, for work on that state alone.
  void Lock(absl::FunctionRef<void()> work) {
    const std::scoped_lock lock(mutex_);
    work();
  }

 private:
  void Check();

  boost::asio::io_context& io_;
  zmq::socket_t& socket_;
  Step step_;

  std::mutex mutex_;
  boost::asio::posix::stream_descriptor descriptor_;
  bool step_is_due_ = false;
  bool is_waiting_ = false;
};

}  // namespace efda::daemon
