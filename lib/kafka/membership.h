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

  // Calls `on_change` if there is a change. Returns a fault after which librdkafka tries again by
  // itself, and throws one after which it does not.
  std::optional<Error> Poll(Duration timeout);

  // The group has told it its partitions, if any.
  [[nodiscard]] bool has_joined() const { return has_joined_; }

 private:
  void Rebalance(bool assigns, const rd_kafka_topic_partition_list_t& list);

  OnChange on_change_;
  bool has_joined_ = false;
  std::unique_ptr<Client> client_;
};

}  // namespace efda::kafka
