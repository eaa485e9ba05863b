// Makes libzmq learn that a peer has hung up by reading to the end, and in no other way.
//
// libzmq 4.3.4 stops reading from a peer whose queue is full. If epoll then reports a hang-up, it
// drops what the kernel still holds from that peer, and it aborts the process (`!_io_error`) if a
// ZMTP heartbeat is among the bytes that it has buffered. No socket option prevents that at a
// bearable cost: it takes a queue without a limit, or reads of 8 bytes.
//
// So efdad has its own epoll_wait(), which the dynamic linker gives to libzmq too. Nothing is lost
// by leaving out hang-ups: such a socket is also readable and writable for whoever waits for that.
#include <sys/epoll.h>

#include <chrono>
#include <thread>

// NOLINTNEXTLINE(readability-*): the C library's name, with other names for the parameters.
extern "C" int epoll_wait(int poller, epoll_event* events, int capacity, int timeout_ms) {
  const int count = epoll_pwait(poller, events, capacity, timeout_ms, nullptr);

  bool has_work = count <= 0;
  for (int i = 0; i < count; ++i) {
    events[i].events &= ~(EPOLLHUP | EPOLLERR);
    has_work |= events[i].events != 0;
  }

  // The hang-up is reported again and again, until the peer's queue has room.
  if (!has_work) std::this_thread::sleep_for(std::chrono::microseconds(200));
  return count;
}
