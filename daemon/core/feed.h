// The feed's messages. Each waits as it came, for its model's host to parse and apply it.
#pragma once

#include <atomic>

#include "daemon/core/batcher.h"
#include "daemon/core/frames.h"
#include "daemon/core/host.h"
#include "daemon/core/scratch_pool.h"

namespace efda::daemon {

// Safe for any threads.
class Feed {
 public:
  explicit Feed(Service& service) : service_(service) {}

  // Each frame is a message. Those that are shed are only counted. The source outlives the threads.
  void Add(const Frames& messages, FeedSource& source, std::string_view topic = {});

  // For a message that could not even be looked at.
  void Reject(const Error& error) { service_.counters.Unreadable(error, /*on_feed=*/true); }

  [[nodiscard]] bool is_idle() const { return waiting_runs_ == 0; }

  // Applies nothing more, and returns how many rows that leaves.
  std::size_t Close() {
    is_closed_ = true;
    return waiting_rows_;
  }

 private:
  [[nodiscard]] std::string IfKnown(const std::string& model) const;
  void Submit(FeedRun run, const std::string& producer);
  void Enqueue(FeedRun run, Host& host);
  void Drain(Host& host);
  void Deliver(Host& host, std::list<FeedRun>& runs, Batcher& batcher);

  Service& service_;
  ScratchPool<Batcher> batchers_;
  std::atomic<std::size_t> waiting_runs_ = 0;
  std::atomic<std::size_t> waiting_rows_ = 0;
  std::atomic<bool> is_closed_ = false;
};

}  // namespace efda::daemon
