// Follows every partition's committed share, on a thread of its own, and adds them up.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "daemon/transport/kafka/plan.h"
#include "daemon/transport/kafka/status_board.h"
#include "engine/sharing/share_tree.h"

namespace efda::daemon {

// The shares of one moment.
struct Merge {
  ShareTree tree;
  std::vector<std::int64_t> offsets;  // That each covers.

  // The model of the whole stream. Its version grows with the offsets.
  [[nodiscard]] Model Total(const Plan& plan) const;
};

class ShareMerger {
 public:
  using OnModel = std::function<void(Model)>;

  // Calls `on_model` from its thread, at most once in a commit interval.
  ShareMerger(const Plan& plan, StatusBoard& board, OnModel on_model);

  // For any thread. Null until every partition's latest share has been read.
  [[nodiscard]] std::shared_ptr<const Merge> latest() const;

 private:
  using Sealed = std::map<std::size_t, std::string>;  // By partition.

  void Follow(const std::stop_token& stop);
  void Publish(const Sealed& shares);
  Model AddUp(const Sealed& shares);

  const Plan& plan_;
  StatusBoard& board_;
  OnModel on_model_;
  Merge merge_;

  mutable std::mutex mutex_;
  std::shared_ptr<const Merge> latest_;

  std::jthread thread_;
};

}  // namespace efda::daemon
