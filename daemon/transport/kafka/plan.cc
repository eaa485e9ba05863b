#include "daemon/transport/kafka/plan.h"

#include <thread>

#include "base/text.h"

namespace efda::daemon {
namespace {

// A takeover reads all that is not compacted yet, and the open segment never is.
kafka::Properties Compacted(const char* segment_bytes) {
  return {{"cleanup.policy", "compact"},
          {"segment.bytes", segment_bytes},
          {"segment.ms", "600000"},
          {"min.cleanable.dirty.ratio", "0.2"},
          {"delete.retention.ms", "3600000"}};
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
                    const kafka::Properties& settings = {}) {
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
               const kafka::Properties& settings) {
  const std::int32_t count = Ensure(admin, topic, partitions, settings);
  if (count > partitions) {
    throw Error(Cause::kInvalid,
                "the topic {} has {} partitions and the events have {}, so it belongs to another "
                "stream; use a new group",
                Quoted(topic), count, partitions);
  }
  if (const std::string policy = admin.Setting(topic, "cleanup.policy"); policy != "compact") {
    throw Error(Cause::kInvalid,
                "the topic {} has the cleanup.policy {}, which would delete the model in time; it "
                "needs \"compact\"",
                Quoted(topic), Quoted(policy));
  }
  if (count == partitions) return;
  admin.Grow(topic, partitions);
  AwaitPartitions(admin, topic, partitions);
}

}  // namespace

Plan PrepareTopics(kafka::Admin& admin, const GroupConfig& config, const Spec& spec) {
  const std::int32_t partitions = Ensure(admin, config.events, config.partitions);
  CheckSharding(config, spec, partitions);

  std::int32_t widest = partitions;
  if (!config.queries.empty()) {
    widest = std::max(widest, Ensure(admin, config.queries, config.query_partitions));
  }
  Ensure(admin, config.posteriors, widest);
  EnsureOwn(admin, config.shares(), partitions, Compacted("4194304"));
  EnsureOwn(admin, config.state(), partitions, Compacted("67108864"));

  return {config, spec, static_cast<std::size_t>(partitions),
          fmt::format("kafka/{}/{}", admin.ClusterId(), config.group)};
}

}  // namespace efda::daemon
