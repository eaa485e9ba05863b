// The [kafka] table of the configuration. See docs/kafka.md.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "daemon/core/event_format.h"
#include "engine/spec.h"
#include "kafka/cluster.h"

namespace efda::daemon {

struct GroupConfig {
  kafka::Cluster cluster;
  std::string group = "efda";
  std::string model = "default";

  std::string events;
  std::string posteriors;
  std::string queries;  // Only scored. Empty for none.

  EventFormat format;
  bool skips_undecodable = false;
  bool allows_compaction = false;

  // If given, a topic that does not exist is created with so many.
  std::optional<std::int32_t> partitions;
  std::optional<std::int32_t> query_partitions;

  std::chrono::milliseconds commit_interval{250};

  // The group's own topics, which have a partition for each shard.
  [[nodiscard]] std::string shares() const { return group + ".shares"; }
  [[nodiscard]] std::string state() const { return group + ".state"; }
};

// Throws for all that can be seen to be wrong without asking a broker.
void CheckGroupConfig(const GroupConfig& config, const Spec& spec);

}  // namespace efda::daemon
