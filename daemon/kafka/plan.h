// What a daemon works by, once the brokers have been asked: the configuration, and the topics as
// they are.
#pragma once

#include <cstdint>
#include <string>

#include "daemon/kafka/group_config.h"
#include "kafka/admin.h"

namespace efda::daemon {

// For one question to a broker.
inline constexpr kafka::Duration kQuestionTime{5000};

struct Plan {
  GroupConfig config;
  Spec spec;
  std::size_t partitions = 0;  // Of the events.
  std::string origin;          // Names the group's statistics in an export, whoever makes it.
};

// Creates the topics that are missing. Throws if those that exist would lose state, or merge the
// model wrongly.
Plan PrepareTopics(kafka::Admin& admin, const GroupConfig& config, const Spec& spec);

}  // namespace efda::daemon
