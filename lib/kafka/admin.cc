#include "kafka/admin.h"

#include <algorithm>
#include <array>
#include <span>

#include "base/text.h"

namespace efda::kafka {
namespace {

constexpr Duration kQuestionTime{3000};
constexpr Duration kChangeTime{15'000};

constexpr std::array kOfSettings{
    RD_KAFKA_RESP_ERR_INVALID_CONFIG, RD_KAFKA_RESP_ERR_POLICY_VIOLATION,
    RD_KAFKA_RESP_ERR_INVALID_REPLICATION_FACTOR, RD_KAFKA_RESP_ERR_INVALID_REQUEST};

}  // namespace

std::optional<std::int32_t> Admin::Partitions(const std::string& topic) {
  rd_kafka_poll(client_.handle(), 0);  // Or an outage's events would pile up.
  return client_.Partitions(topic, kQuestionTime);
}

Admin::Event Admin::Call(auto request, auto* wish, std::string_view action) {
  const Owned<rd_kafka_AdminOptions_t, rd_kafka_AdminOptions_destroy> options(
      rd_kafka_AdminOptions_new(client_.handle(), RD_KAFKA_ADMIN_OP_ANY));
  rd_kafka_AdminOptions_set_request_timeout(options.get(), Milliseconds(kChangeTime), nullptr, 0);

  const Owned<rd_kafka_queue_t, rd_kafka_queue_destroy> queue(rd_kafka_queue_new(client_.handle()));
  request(client_.handle(), &wish, 1, options.get(), queue.get());
  Event event(rd_kafka_queue_poll(queue.get(), 2 * Milliseconds(kChangeTime)));
  client_.Check(event ? rd_kafka_event_error(event.get()) : RD_KAFKA_RESP_ERR__TIMED_OUT, action);
  return event;
}

void Admin::CheckTopic(const rd_kafka_topic_result_t* result, rd_kafka_resp_err_t if_second,
                       std::string_view action) const {
  const rd_kafka_resp_err_t code = rd_kafka_topic_result_error(result);
  if (code == if_second || code == RD_KAFKA_RESP_ERR_NO_ERROR) return;

  const char* reason = rd_kafka_topic_result_error_string(result);
  throw client_.Unavailable(action, reason != nullptr ? reason : rd_kafka_err2str(code));
}

std::int32_t Admin::Replicas(const std::string& topic) {
  const Client::Metadata metadata = client_.Describe(topic, kQuestionTime);
  const bool exists = metadata->topic_cnt == 1 && metadata->topics->partition_cnt > 0;
  return exists ? metadata->topics->partitions->replica_cnt : 0;
}

void Admin::Create(const std::string& topic, std::int32_t partitions,
                   const TopicSettings& settings) {
  constexpr int kMostReplicas = 3;
  constexpr int kBrokersDefault = -1;
  const int replicas = std::min(client_.Describe(topic, kQuestionTime)->broker_cnt, kMostReplicas);

  Properties all = settings.required;
  all.insert(settings.preferred.begin(), settings.preferred.end());
  if (replicas == 1) all.emplace("flush.messages", "1");
  if (replicas == kMostReplicas) all.emplace("min.insync.replicas", "2");
  if (!Create(topic, partitions, replicas, all)) return;
  if (auto refusal = Create(topic, partitions, kBrokersDefault, settings.required))
    throw *std::move(refusal);
}

// Returns the refusal of its settings, and throws any other.
std::optional<Error> Admin::Create(const std::string& topic, std::int32_t partitions, int replicas,
                                   const Properties& settings) {
  const Owned<rd_kafka_NewTopic_t, rd_kafka_NewTopic_destroy> wish(
      rd_kafka_NewTopic_new(topic.c_str(), partitions, replicas, nullptr, 0));
  if (!wish) throw Error(Cause::kInvalid, "a topic cannot have {} partitions", partitions);
  for (const auto& [name, value] : settings) {
    rd_kafka_NewTopic_set_config(wish.get(), name.c_str(), value.c_str());
  }

  const std::string action = fmt::format("create the topic {}", Quoted(topic));
  const Event event = Call(rd_kafka_CreateTopics, wish.get(), action);

  std::size_t count = 0;
  const auto* result = *rd_kafka_CreateTopics_result_topics(event.get(), &count);
  try {
    CheckTopic(result, RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS, action);
  } catch (const Error& refusal) {
    if (std::ranges::count(kOfSettings, rd_kafka_topic_result_error(result)) == 0) throw;
    return refusal;
  }
  return std::nullopt;
}

void Admin::Grow(const std::string& topic, std::int32_t partitions) {
  const Owned<rd_kafka_NewPartitions_t, rd_kafka_NewPartitions_destroy> wish(
      rd_kafka_NewPartitions_new(topic.c_str(), static_cast<std::size_t>(partitions), nullptr, 0));

  const std::string action = fmt::format("add partitions to the topic {}", Quoted(topic));
  const Event event = Call(rd_kafka_CreatePartitions, wish.get(), action);

  std::size_t count = 0;
  CheckTopic(*rd_kafka_CreatePartitions_result_topics(event.get(), &count),
             RD_KAFKA_RESP_ERR_INVALID_PARTITIONS, action);
}

std::optional<std::string> Admin::Setting(const std::string& topic, const std::string& name) {
  const Owned<rd_kafka_ConfigResource_t, rd_kafka_ConfigResource_destroy> wish(
      rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic.c_str()));

  const std::string action = fmt::format("get the settings of the topic {}", Quoted(topic));
  const Event event = Call(rd_kafka_DescribeConfigs, wish.get(), action);

  std::size_t count = 0;
  const auto* resource = *rd_kafka_DescribeConfigs_result_resources(event.get(), &count);
  const rd_kafka_resp_err_t code = rd_kafka_ConfigResource_error(resource);
  if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) return std::nullopt;
  client_.Check(code, action);

  const auto* entries = rd_kafka_ConfigResource_configs(resource, &count);
  for (const rd_kafka_ConfigEntry_t* entry : std::span(entries, count)) {
    const char* value = rd_kafka_ConfigEntry_value(entry);
    if (name == rd_kafka_ConfigEntry_name(entry) && value != nullptr) return value;
  }
  return std::nullopt;
}

std::string Admin::ClusterId() {
  char* id = rd_kafka_clusterid(client_.handle(), Milliseconds(kQuestionTime));
  if (id == nullptr) throw client_.Unavailable("reach Kafka", "no broker has told its cluster");

  std::string copy = id;
  rd_kafka_mem_free(client_.handle(), id);
  return copy;
}

}  // namespace efda::kafka
