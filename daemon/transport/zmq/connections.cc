#include "daemon/transport/zmq/connections.h"

#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <list>
#include <mutex>
#include <thread>

#include <absl/container/flat_hash_map.h>

#include "base/limits.h"

namespace efda::daemon::connections {
namespace {

using Steady = std::chrono::steady_clock;

// What a frame takes while it waits, beside its bytes.
constexpr std::size_t kFrameBytes = 128;

// A smaller frame may keep a buffer of this size alive, which is libzmq's for reading.
constexpr std::size_t kSharedBytes = 8192;

struct Connection {
  std::uint64_t number = 0;  // Tells it from an earlier one with its descriptor.
  int poller = -1;
  epoll_event wanted{};  // By libzmq.
  bool is_paused = false;
  Steady::time_point last_sent;

  std::size_t queued = 0;
  std::size_t unfinished = 0;  // Read since its last whole message.
};

struct Table {
  // It outlives every thread.
  static Table& Get() {
    static auto* const kTable = new Table();
    return *kTable;
  }

  Connection* Find(int descriptor) {
    const auto entry = connections.find(descriptor);
    return entry == connections.end() ? nullptr : &entry->second;
  }

  // While all together have too much, each may have one message.
  [[nodiscard]] std::size_t RefitBudget() const {
    return queued > budget / 8 ? 0 : std::min(12 * limits::kMebibyte, budget / 20);
  }

  std::mutex mutex;
  absl::flat_hash_map<int, Connection> connections;
  std::size_t budget = SIZE_MAX;
  std::size_t queued = 0;
  std::size_t unfinished = 0;
  std::uint64_t numbers = 0;
  std::atomic<std::uint64_t> dropped = 0;
};

int Control(int poller, int operation, int descriptor, epoll_event* event) {
  return static_cast<int>(syscall(SYS_epoll_ctl, poller, operation, descriptor, event));
}

int Register(int descriptor, const Connection& connection, int operation = EPOLL_CTL_MOD) {
  epoll_event event = connection.wanted;
  if (connection.is_paused) event.events &= ~EPOLLIN;
  return Control(connection.poller, operation, descriptor, &event);
}

void SetPaused(int descriptor, Connection& connection, bool is_paused) {
  if (std::exchange(connection.is_paused, is_paused) != is_paused) Register(descriptor, connection);
}

struct Charged {
  ~Charged() {
    Table& table = Table::Get();
    const std::scoped_lock lock(table.mutex);
    table.queued -= bytes;
    Connection* connection = table.Find(descriptor);
    if (connection == nullptr || connection->number != number) return;

    connection->queued -= bytes;
    if (connection->queued <= table.RefitBudget() / 2) SetPaused(descriptor, *connection, false);
  }

  std::string small_frames;
  std::list<zmq::message_t> large_frames;
  std::size_t bytes = 0;
  int descriptor = -1;
  std::uint64_t number = 0;
};

}  // namespace

void SetBudget(std::size_t memory_bytes) {
  Table& table = Table::Get();
  const std::scoped_lock lock(table.mutex);
  table.budget = memory_bytes;
}

Frames Charge(std::span<zmq::message_t> frames) {
  const auto charged = std::make_shared<Charged>();
  charged->descriptor = DescriptorOf(frames[0]);
  charged->bytes = 4 * kFrameBytes;
  std::size_t small_bytes = 0;
  for (const zmq::message_t& frame : frames) {
    charged->bytes += kFrameBytes + frame.size();
    small_bytes += frame.size() < kSharedBytes ? frame.size() : 0;
  }

  Frames received{.owner = charged};
  std::string& small = charged->small_frames;
  small.reserve(small_bytes);
  for (zmq::message_t& frame : frames) {
    const std::size_t start = small.size();
    received.bytes.push_back(
        frame.size() < kSharedBytes
            ? std::string_view(small.append(frame.to_string_view())).substr(start)
            : charged->large_frames.emplace_back(std::move(frame)).to_string_view());
  }

  Table& table = Table::Get();
  const std::scoped_lock lock(table.mutex);
  Connection* connection = table.Find(charged->descriptor);
  received.is_shed =
      table.queued > table.budget / 4 &&
      (connection == nullptr || connection->queued > 0 || charged->bytes > kSharedBytes);
  table.queued += charged->bytes;
  if (connection == nullptr) return received;

  charged->number = connection->number;
  table.unfinished -= std::exchange(connection->unfinished, 0);
  connection->queued += charged->bytes;
  if (connection->queued > table.RefitBudget()) SetPaused(charged->descriptor, *connection, true);
  return received;
}

void Resume(int descriptor) {
  Table& table = Table::Get();
  const std::scoped_lock lock(table.mutex);
  if (Connection* connection = table.Find(descriptor)) SetPaused(descriptor, *connection, false);
}

void DropStalled() {
  Table& table = Table::Get();
  const std::scoped_lock lock(table.mutex);
  for (auto& [descriptor, connection] : table.connections) {
    const bool is_stalled = (connection.wanted.events & EPOLLOUT) != 0 &&
                            Steady::now() - connection.last_sent > std::chrono::seconds(1);
    if (is_stalled && shutdown(descriptor, SHUT_RDWR) == 0) {
      ++table.dropped;
      connection.last_sent = Steady::now();
      SetPaused(descriptor, connection, false);
    }
  }
}

std::uint64_t Dropped() { return Table::Get().dropped; }

// NOLINTBEGIN(readability-*): the C library's names, with other names for the parameters.

// Asio's descriptors are edge-triggered, and libzmq's are not.
extern "C" int epoll_ctl(int poller, int operation, int descriptor, epoll_event* event) noexcept {
  Table& table = Table::Get();
  const std::scoped_lock lock(table.mutex);
  if (operation != EPOLL_CTL_MOD) {
    if (const auto old = table.connections.extract(descriptor))
      table.unfinished -= old.mapped().unfinished;
  }
  if (operation == EPOLL_CTL_DEL || (event->events & EPOLLET) != 0) {
    return Control(poller, operation, descriptor, event);
  }

  Connection& connection = table.connections[descriptor];
  if (connection.number == 0) connection.number = ++table.numbers;
  if ((connection.wanted.events & EPOLLOUT) == 0) connection.last_sent = Steady::now();
  connection.poller = poller;
  connection.wanted = *event;
  return Register(descriptor, connection, operation);
}

// Makes libzmq learn that a peer has hung up by reading to the end, and in no other way.
//
// If epoll reports a hang-up while libzmq 4.3.4 is not reading from that peer, it drops what the
// kernel still holds, and it aborts the process (`!_io_error`) if a ZMTP heartbeat is among the
// bytes that it has buffered. Nothing is lost by leaving out hang-ups: such a socket is also
// readable and writable for whoever waits for that.
extern "C" int epoll_wait(int poller, epoll_event* events, int capacity, int timeout_ms) {
  const int count = epoll_pwait(poller, events, capacity, timeout_ms, nullptr);
  bool has_work = count <= 0;
  for (int i = 0; i < count; ++i) {
    events[i].events &= ~(EPOLLHUP | EPOLLERR);
    has_work |= events[i].events != 0;
  }

  // The hang-up is reported again and again, until the peer is read from.
  if (!has_work) std::this_thread::sleep_for(std::chrono::microseconds(200));
  return count;
}

// While unfinished messages take a quarter of the budget, a connection that has more than its share
// of that is reset.
extern "C" ssize_t recv(int descriptor, void* buffer, std::size_t size, int flags) {
  const ssize_t count = recvfrom(descriptor, buffer, size, flags, nullptr, nullptr);
  if (count <= 0) return count;

  Table& table = Table::Get();
  const std::scoped_lock lock(table.mutex);
  Connection* connection = table.Find(descriptor);
  if (connection == nullptr) return count;

  connection->unfinished += static_cast<std::size_t>(count);
  table.unfinished += static_cast<std::size_t>(count);
  const std::size_t most = table.budget / 4;
  if (table.unfinished <= most || connection->unfinished <= most / table.connections.size())
    return count;

  ++table.dropped;
  errno = ECONNRESET;
  return -1;
}

// A peer that reads, however slowly, has not stalled.
extern "C" ssize_t send(int descriptor, const void* buffer, std::size_t size, int flags) {
  const ssize_t count = sendto(descriptor, buffer, size, flags, nullptr, 0);
  if (count <= 0) return count;

  Table& table = Table::Get();
  const std::scoped_lock lock(table.mutex);
  if (Connection* connection = table.Find(descriptor)) connection->last_sent = Steady::now();
  return count;
}

// The last descriptors are left for the daemon's own files.
extern "C" int accept4(int listener, sockaddr* address, socklen_t* size, int flags) {
  const auto descriptor = static_cast<int>(syscall(SYS_accept4, listener, address, size, flags));
  const std::int64_t limit = sysconf(_SC_OPEN_MAX);
  if (descriptor < 0 ? errno != EMFILE
                     : descriptor < limit - std::min<std::int64_t>(limit / 4, 256)) {
    return descriptor;
  }

  if (descriptor >= 0) close(descriptor);
  ++Table::Get().dropped;
  errno = ECONNABORTED;
  return -1;
}

// NOLINTEND(readability-*)

}  // namespace efda::daemon::connections
