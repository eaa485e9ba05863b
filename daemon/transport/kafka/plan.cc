#include "daemon/transport/kafka/plan.h"

#include <thread>

#include <spdlog/spdlog.h>

#include "base/text.h"
#include "engine/sharing/share.h"

namespace efda::daemon {
namespace {

// A takeover reads all that is not compacted yet, and the open segment never is.
kafka::TopicSettings Compacted(const char* segment_bytes) {
  return {.required = {{"cleanup.policy", "compact"}},
          .preferred = {{"segment.bytes", segment_bytes},
                        {"segment.ms", "600000"},
                        {"min.cleanable.dirty.ratio", "0.2"}}};
}

// The brokers take a moment to hear of a change.
std::int32_t AwaitPartitions(kafka::Admin& admin, const std::string& topic, std::int32_t wanted) {
  for (int tries = 0; tries < 30; ++tries) {
    if (const auto count = admin.Partitions(topic); count >= wanted) return *count;
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  throw Error(Cause::kUnavailable, "the topic {} is not ready yet", Quoted(topic));
}

std::int32_t Ensure(kafka::Admin& admin, const std::string& topic,
                    std::optional<std::int32_t> partitions,
                    const kafka::TopicSettings& settings = {}) {
  if (const auto count = admin.Partitions(topic); count > 0) return *count;
  if (!partitions) {
    throw Error(Cause::kUnavailable,
                "Kafka has no topic {}; create it, or give [kafka] its number of partitions",
                Quoted(topic));
  }
  admin.Create(topic, *partitions, settings);
  return AwaitPartitions(admin, topic, 1);
}

void EnsureOwn(kafka::Admin& admin, const std::string& topic, std::int32_t partitions,
               const kafka::TopicSettings& settings) {
  const std::int32_t count = Ensure(admin, topic, partitions, settings);
  if (count > partitions) {
    throw Error(Cause::kInvalid,
                "the topic {} has {} partitions and the model needs {}, so it belongs to another "
                "stream; use a new group",
                Quoted(topic), count, partitions);
  }
  if (const std::string policy = admin.Setting(topic, "cleanup.policy").value_or("compact");
      policy != "compact") {
    throw Error(Cause::kInvalid,
                "the topic {} has the cleanup.policy {}, which would delete the model in time; it "
                "needs \"compact\"",
                Quoted(topic), Quoted(policy));
  }
  if (admin.Replicas(topic) == 1 && admin.Setting(topic, "flush.messages").value_or("1") != "1") {
    spdlog::warn(
        "Kafka: the topic {} has one replica and is not flushed, so a loss of power there makes "
        "the "
        "group learn its latest events again; give it more replicas, or flush.messages=1",
        Quoted(topic));
  }
  if (count == partitions) return;
  admin.Grow(topic, partitions);
  AwaitPartitions(admin, topic, partitions);
}

// The fault passes once the topic's policy is changed, so the daemon's other models run on.
std::int32_t EnsureUncompacted(kafka::Admin& admin, const GroupConfig& config,
                               const std::string& topic, std::optional<std::int32_t> partitions) {
  const std::int32_t count =
      Ensure(admin, topic, partitions, {.required = {{"cleanup.policy", "delete"}}});
  if (config.allows_compaction) return count;

  const std::optional<std::string> policy = admin.Setting(topic, "cleanup.policy");
  if (!policy)
    spdlog::warn("Kafka: may not ask whether {} is compacted, which would lose events",
                 Quoted(topic));
  if (policy.value_or("").find("compact") == std::string::npos) return count;
  throw Error(Cause::kUnavailable,
              "the topic {} is compacted, so Kafka would delete an event once its label came under "
              "the same key. Give it cleanup.policy=delete or, if keys never repeat, set "
              "allow_compaction = true",
              Quoted(topic));
}

}  // namespace

std::vector<kafka::Place> Plan::ReadWith(const kafka::Place& place) const {
  if (place.topic != config.events || shards == partitions) return {place};

  std::vector<kafka::Place> places;
  while (places.size() < partitions)
    places.push_back({place.topic, static_cast<std::int32_t>(places.size())});
  return places;
}

Plan PrepareTopics(kafka::Admin& admin, const GroupConfig& config, const Spec& spec) {
  const std::int32_t partitions =
      EnsureUncompacted(admin, config, config.events, config.partitions);
  const std::optional<std::string> obstacle = ModelShare::Obstacle(spec);
  const std::int32_t shards = obstacle ? 1 : partitions;
  if (shards < partitions) {
    spdlog::info("Kafka: one daemon learns all {} partitions, since {}", partitions,
                 obstacle.value_or(""));
  }

  std::int32_t widest = partitions;
  if (!config.queries.empty()) {
    widest =
        std::max(widest, EnsureUncompacted(admin, config, config.queries, config.query_partitions));
  }
  Ensure(admin, config.posteriors, widest);
  EnsureOwn(admin, config.shares(), shards, Compacted("4194304"));
  EnsureOwn(admin, config.state(), shards, Compacted("67108864"));

  return {config, spec, static_cast<std::size_t>(partitions), static_cast<std::size_t>(shards),
          fmt::format("kafka/{}/{}", admin.ClusterId(), config.group)};
}

}  // namespace efda::daemon
