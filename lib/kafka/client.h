// One librdkafka client. Throughout this folder, an Error of the cause kUnavailable may pass by
// itself, and any other needs a person.
#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "kafka/cluster.h"
#include "kafka/handles.h"

namespace efda::kafka {

// Throws for a name that librdkafka does not know, or a value that it does not take.
void CheckProperties(const Properties& properties);

class Client {
 public:
  struct Setup {
    rd_kafka_type_t type = RD_KAFKA_PRODUCER;
    Properties defaults;  // The cluster's properties override these,
    Properties fixed;     // and these override those. An empty value takes one away.

    // Both are called while the client is polled, and must not throw.
    std::function<void(rd_kafka_resp_err_t)> on_undelivered;
    std::function<void(bool assigns, const rd_kafka_topic_partition_list_t&)> on_rebalance;
  };

  Client(const Cluster& cluster, Setup setup);
  ~Client();

  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  [[nodiscard]] rd_kafka_t* handle() const { return handle_; }

  // Of a topic, and of the brokers.
  using Metadata = Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy>;
  Metadata Describe(const std::string& topic, Duration timeout);

  // How many a topic has. Nothing if there is no such topic.
  std::optional<std::int32_t> Partitions(const std::string& topic, Duration timeout);

  // The same, for a topic that must exist.
  std::int32_t RequirePartitions(const std::string& topic, Duration timeout);

  // "cannot `action`: `reason`", with the latest complaint about a broker, if that is recent.
  [[nodiscard]] Error Unavailable(std::string_view action, std::string_view reason) const;
  void Check(rd_kafka_resp_err_t code, std::string_view action) const;
  void Check(const Failure& failure, std::string_view action) const;

 private:
  void SetCallbacks(rd_kafka_conf_t* configuration) const;
  void Complain(const char* text);

  Properties properties_;
  Setup setup_;

  mutable std::mutex mutex_;  // librdkafka logs from its own threads.
  std::string complaint_;
  std::chrono::steady_clock::time_point complained_;

  rd_kafka_t* handle_ = nullptr;
};

}  // namespace efda::kafka
