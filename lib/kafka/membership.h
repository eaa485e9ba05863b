// A place in a consumer group. It tells which partitions are this member's, and reads none of them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kafka/client.h"

namespace efda::kafka {

class Membership {
 public:
  // Must not throw. The group waits for it, so partitions that are taken away can be closed first.
  using OnChange = std::function<void(bool assigns, const std::vector<Place>& places)>;

  Membership(const Cluster& cluster, const std::string& group,
             const std::vector<std::string>& topics, OnChange on_change);

  // Leaves the group, which takes away all of its partitions.
  ~Membership();

  // Calls `on_change` if there is a change. Throws if the group will not have this member.
  void Poll(Duration timeout);

 private:
  void Rebalance(bool assigns, const rd_kafka_topic_partition_list_t& list);

  OnChange on_change_;
  Client client_;
};

}  // namespace efda::kafka
