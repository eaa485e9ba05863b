// Stores write batches in the order in which they come, on a thread of its own. While one commit is
// being written the next one gathers, so a single sync serves many. It waits out any failure.
#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

#include <absl/functional/function_ref.h>

#include "daemon/storage/write_batch.h"

namespace efda::daemon {

// Safe for any threads.
class GroupCommitter {
 public:
  // Rises with each batch.
  using Ticket = std::uint64_t;

  // Both must outlive this. Without a store, each batch is dropped and counts as stored at once.
  GroupCommitter(store::Store* store, store::BlobFolder& blobs) : store_(store), blobs_(blobs) {
    if (store != nullptr) thread_ = std::jthread([this](const auto& stop) { Run(stop); });
  }

  // `complete` adds what depends on the order of batches: no other is submitted while it runs.
  Ticket Submit(
      WriteBatch batch, absl::FunctionRef<void(WriteBatch&)> complete = [](WriteBatch&) {});

  [[nodiscard]] bool IsStored(Ticket ticket) const;

  // Waits until all that has been submitted is on disk. Throws if a further attempt fails.
  void Sync();

  // Why the last commit failed. Empty if it did not.
  [[nodiscard]] std::string error() const;

  // No callback runs after this.
  void Stop() { thread_ = {}; }

 private:
  void Run(const std::stop_token& stop);
  std::string Write(WriteBatch& batch);

  store::Store* store_;
  store::BlobFolder& blobs_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  WriteBatch next_;
  Ticket submitted_ = 0;
  Ticket attempted_ = 0;
  Ticket stored_ = 0;
  std::string error_;

  std::jthread thread_;  // Last, so that it ends before what it uses.
};

}  // namespace efda::daemon
