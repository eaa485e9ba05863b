// Makes topics, and asks about them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "kafka/client.h"

namespace efda::kafka {

struct TopicSettings {
  Properties required;
  Properties preferred;  // Managed clusters refuse many settings, and these are then left out.
};

class Admin {
 public:
  explicit Admin(const Cluster& cluster) : client_(cluster, {}) {}

  // As Client's. It throws within a few seconds if no broker answers.
  std::optional<std::int32_t> Partitions(const std::string& topic);

  // As durable as the cluster allows: on three brokers, or on all that there are, and on a single
  // one with a flush for each write. Another client may get there first, which is no error.
  void Create(const std::string& topic, std::int32_t partitions, const TopicSettings& settings);
  void Grow(const std::string& topic, std::int32_t partitions);

  // Nothing if this client may not ask.
  std::optional<std::string> Setting(const std::string& topic, const std::string& name);
  std::int32_t Replicas(const std::string& topic);
  std::string ClusterId();

 private:
  using Event = Owned<rd_kafka_event_t, rd_kafka_event_destroy>;

  // Sends one wish with a function such as rd_kafka_CreateTopics(), and waits for the answer.
  Event Call(auto request, auto* wish, std::string_view action);
  std::optional<Error> Create(const std::string& topic, std::int32_t partitions, int replicas,
                              const Properties& settings);
  void CheckTopic(const rd_kafka_topic_result_t* result, rd_kafka_resp_err_t if_second,
                  std::string_view action) const;

  Client client_;
};

}  // namespace efda::kafka
