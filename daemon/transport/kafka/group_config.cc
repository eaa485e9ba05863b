#include "daemon/transport/kafka/group_config.h"

#include <algorithm>
#include <array>
#include <set>

#include <absl/strings/ascii.h>

#include "base/text.h"
#include "engine/model.h"
#include "kafka/client.h"

namespace efda::daemon {
namespace {

// Counting each event once depends on these.
constexpr std::array kOwnProperties{
    "auto.offset.reset",  "bootstrap.servers",    "enable.auto.commit",
    "enable.idempotence", "enable.partition.eof", "group.id",
    "isolation.level",    "metadata.broker.list", "partition.assignment.strategy",
    "transactional.id"};

void CheckName(const char* key, const std::string& name) {
  constexpr std::size_t kMostBytes = 240;
  const auto is_allowed = [](unsigned char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '-' || c == '.';
  };
  if (!name.empty() && name.size() <= kMostBytes && std::ranges::all_of(name, is_allowed)) return;
  throw Error(Cause::kInvalid, "[kafka]: {} is 1 to {} of A-Z a-z 0-9 _ - and ., got {}", key,
              kMostBytes, Quoted(name));
}

void CheckTopics(const GroupConfig& config) {
  CheckName("group", config.group);
  CheckName("events", config.events);
  CheckName("posteriors", config.posteriors);
  if (!config.queries.empty()) CheckName("queries", config.queries);

  std::set<std::string> topics;
  for (const std::string& topic :
       {config.events, config.posteriors, config.queries, config.shares(), config.state()}) {
    if (topics.insert(topic).second) continue;
    throw Error(Cause::kInvalid, "[kafka]: the topic {} would serve two purposes", Quoted(topic));
  }
}

}  // namespace

void CheckGroupConfig(const GroupConfig& config, const Spec& spec) {
  if (config.cluster.brokers.empty()) throw Error(Cause::kInvalid, "[kafka]: brokers is empty");
  CheckTopics(config);

  // librdkafka also takes a topic's properties with a prefix.
  const kafka::Properties& given = config.cluster.properties;
  for (const std::string name : kOwnProperties) {
    if (!given.contains(name) && !given.contains("topic." + name)) continue;
    throw Error(Cause::kInvalid, "[kafka]: efdad sets the property {} itself", name);
  }
  kafka::CheckProperties(given);

  if (!Model(spec).policy().shadow_of.empty()) {
    throw Error(Cause::kInvalid, "[kafka]: the group's model cannot be a shadow");
  }
}

}  // namespace efda::daemon
