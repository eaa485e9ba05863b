#include "daemon/sockets/watcher.h"

#include <unistd.h>

#include <boost/asio/post.hpp>

#include "net/frames.h"

namespace efda::daemon {
namespace {

// After this long the other sockets and the timers have their turn.
constexpr auto kTurn = std::chrono::milliseconds(1);

}  // namespace

Watcher::Watcher(boost::asio::io_context& io, zmq::socket_t& socket, Step step)
    : socket_(socket), step_(std::move(step)), descriptor_(io, dup(socket.get(zmq::sockopt::fd))) {
  Check();
}

void Watcher::Turn() {
  const Clock::time_point end = Clock::now() + kTurn;
  while (step_() && Clock::now() < end) {
  }
  Check();
}

void Watcher::Check() {
  if (turn_is_posted_) return;

  if (net::IsReadable(socket_)) {
    turn_is_posted_ = true;
    boost::asio::post(descriptor_.get_executor(), [this] {
      turn_is_posted_ = false;
      Turn();
    });
  } else if (!is_waiting_) {
    is_waiting_ = true;
    descriptor_.async_wait(boost::asio::posix::descriptor_base::wait_read, [this](auto error) {
      if (error) return;
      is_waiting_ = false;
      Check();
    });
  }
}

}  // namespace efda::daemon
