// What a daemon works by, once the brokers have been asked: the configuration, and the topics as
// they are.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "daemon/transport/kafka/group_config.h"
#include "engine/timeline.h"
#include "kafka/admin.h"

namespace efda::daemon {

// For one question to a broker.
inline constexpr kafka::Duration kQuestionTime{5000};

struct Plan {
  // The partitions that the owner of this one reads, in order.
  [[nodiscard]] std::vector<kafka::Place> ReadWith(const kafka::Place& place) const;

  GroupConfig config;
  Spec spec;
  std::size_t partitions = 0;  // Of the events.
  std::size_t shards = 0;      // That learn them: as many, or one if the model does not merge.
  std::string origin;          // Names the group's statistics in an export, whoever makes it.
  std::function<Time()> now;
};

// Creates the topics that are missing. Throws if those that exist would lose state or events.
Plan PrepareTopics(kafka::Admin& admin, const GroupConfig& config, const Spec& spec);

}  // namespace efda::daemon
