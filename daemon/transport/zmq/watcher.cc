#include "daemon/transport/zmq/watcher.h"

#include <unistd.h>

#include <boost/asio/post.hpp>

#include "net/frames.h"

namespace efda::daemon {

Watcher::Watcher(boost::asio::io_context& io, zmq::socket_t& socket, Step step)
    : io_(io),
      socket_(socket),
      step_(std::move(step)),
      descriptor_(io, dup(socket.get(zmq::sockopt::fd))) {
  Check();
}

void Watcher::Use(absl::FunctionRef<void()> use) {
  const std::scoped_lock lock(mutex_);
  use();
  Check();
}

void Watcher::Check() {
  if (step_is_due_) return;

  if (net::IsReadable(socket_)) {
    step_is_due_ = true;
    boost::asio::post(io_, [this] {
      Use([this] {
        step_is_due_ = false;
        step_();
      });
    });
  } else if (!std::exchange(is_waiting_, true)) {
    descriptor_.async_wait(boost::asio::posix::descriptor_base::wait_read, [this](auto /*error*/) {
      Use([this] {
        is_waiting_ = false;
        step_();
      });
    });
  }
}

}  // namespace efda::daemon
