// One way to have a system carry out an operation, block after block.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>

#include "bench/load/setup.h"

namespace efda::bench {

using Clock = std::chrono::steady_clock;

class Interface {
 public:
  virtual ~Interface() = default;

  // Sends the next blocks, and waits only while the system is far behind.
  virtual void Send(std::size_t blocks) = 0;

  // Takes the answers that have come.
  virtual void Poll() {}

  // Waits until all that was sent has been applied and answered.
  virtual void Flush() {}

  // Waits until this many events in all have been answered. For the feed and Vowpal Wabbit, another
  // thread may be sending.
  virtual void Await(std::uint64_t /*events*/) {}

  // Flat out, until either limit. Returns how many blocks it sent, once they are flushed.
  virtual std::uint64_t Flood(const Setup& setup, std::uint64_t blocks, Clock::time_point deadline);

  // As Answers'.
  [[nodiscard]] virtual std::span<const float> likelihoods() const { return {}; }
};

// efda.
std::unique_ptr<Interface> OpenFeed(const Setup& setup);
std::unique_ptr<Interface> OpenAcknowledged(const Setup& setup);
std::unique_ptr<Interface> OpenEngine(const Setup& setup);
std::unique_ptr<Interface> OpenHttp(const Setup& setup);
std::unique_ptr<Interface> OpenTopic(const Setup& setup);

// What it is compared with.
std::unique_ptr<Interface> OpenWabbit(const Setup& setup);
std::unique_ptr<Interface> OpenEcho(const Setup& setup);
std::unique_ptr<Interface> OpenRelay(const Setup& setup);

// Each block is one `status` query.
std::unique_ptr<Interface> OpenStatus(const Setup& setup);

}  // namespace efda::bench
