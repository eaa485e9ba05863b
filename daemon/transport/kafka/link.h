// Joins a Kafka group to the rest of the daemon: it counts the group's rows, and gives its merged
// model to a host, which answers queries about it.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <mutex>

#include "daemon/core/service.h"
#include "daemon/transport/kafka/group.h"

namespace efda::daemon {

class KafkaLink {
 public:
  // `on_refusal` is called, on another thread, if the group refuses this daemon.
  KafkaLink(Service& service, const GroupConfig& config, const Spec& spec,
            std::function<void()> on_refusal);

  [[nodiscard]] v1::KafkaStatus Status() const { return group_->Status(); }

  // Commits, and leaves the group. Throws if the group has refused this daemon.
  void Close();

 private:
  void Mirror(const std::string& name, Model model);
  void Count(CommitReport report);

  Service& service_;
  std::mutex mutex_;
  std::exception_ptr refusal_;
  std::unique_ptr<Model> latest_;  // Until its host has taken it.
  std::unique_ptr<Group> group_;   // Last, so that its threads end before what they use.
};

}  // namespace efda::daemon
