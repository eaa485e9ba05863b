// Makes topics, and asks about them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "kafka/client.h"

namespace efda::kafka {

class Admin {
 public:
  explicit Admin(const Cluster& cluster) : client_(cluster, {}) {}

  // As Client's. It throws within a few seconds if no broker answers.
  std::optional<std::int32_t> Partitions(const std::string& topic);

  // With the brokers' default replication. Another client may get there first, which is no error.
  void Create(const std::string& topic, std::int32_t partitions, const Properties& settings = {});
  void Grow(const std::string& topic, std::int32_t partitions);

  std::string Setting(const std::string& topic, const std::string& name);
  std::string ClusterId();

 private:
  using Event = Owned<rd_kafka_event_t, rd_kafka_event_destroy>;

  // Sends one wish with a function such as rd_kafka_CreateTopics(), and waits for the answer.
  Event Call(auto request, auto* wish, std::string_view action);
  void CheckTopic(const rd_kafka_topic_result_t* result, rd_kafka_resp_err_t if_second,
                  std::string_view action) const;

  Client client_;
};

}  // namespace efda::kafka
