// This daemon as a member of a Kafka group, on threads of its own. It outlasts any outage.
#pragma once

#include <functional>
#include <string>
#include <thread>

#include "daemon/transport/kafka/commit_report.h"
#include "daemon/transport/kafka/plan.h"
#include "daemon/transport/kafka/status_board.h"
#include "engine/model.h"

namespace efda::daemon {

class Group {
 public:
  // Called from its threads.
  struct Hooks {
    std::function<Time()> now;
    std::function<void(Model)> on_model;          // The merge of all partitions.
    std::function<void(CommitReport)> on_report;  // After each commit.

    // This daemon does not fit the group or its topics, and must not run.
    std::function<void(const Error&)> on_refusal;
  };

  // The destructor commits, and leaves the group.
  Group(GroupConfig config, Spec spec, Hooks hooks);

  [[nodiscard]] v1::KafkaStatus Status() const { return board_.Read(); }

 private:
  void Serve(const std::stop_token& stop);
  void Work(kafka::Admin& admin, const Plan& plan, const std::stop_token& stop);
  std::optional<std::int32_t> Probe(kafka::Admin& admin);
  void NoteFault(const std::exception& fault);

  GroupConfig config_;
  Spec spec_;
  Hooks hooks_;
  StatusBoard board_;
  std::jthread thread_;
};

}  // namespace efda::daemon
