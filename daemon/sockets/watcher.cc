#include "daemon/sockets/watcher.h"

#include <unistd.h>

#include "net/frames.h"

namespace efda::daemon {

Watcher::Watcher(Loop& loop, zmq::socket_t& socket, Step step, Backlog* backlog)
    : loop_(loop),
      socket_(socket),
      step_(std::move(step)),
      backlog_(backlog),
      descriptor_(loop.io(), dup(socket.get(zmq::sockopt::fd))) {
  Check();
}

void Watcher::Turn() {
  turn_is_due_ = backlog_ != nullptr && backlog_->is_full();
  if (turn_is_due_) return backlog_->WhenRoom([this] { loop_.Post([this] { Turn(); }); });
  step_();
  Check();
}

void Watcher::Check() {
  if (turn_is_due_) return;

  if (net::IsReadable(socket_)) {
    turn_is_due_ = true;
    loop_.Post([this] { Turn(); });
  } else if (!std::exchange(is_waiting_, true)) {
    descriptor_.async_wait(boost::asio::posix::descriptor_base::wait_read,
                           loop_.Handler([this](auto error) {
                             is_waiting_ = false;
                             if (!error && !turn_is_due_) Turn();
                           }));
  }
}

}  // namespace efda::daemon
