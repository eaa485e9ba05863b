// efda publish and efda subscribe with --kafka. Neither needs a daemon.
#pragma once

#include "cli/commands/arguments.h"
#include "kafka/client.h"

namespace efda::cli {

// Both return their exit status.
int PublishToTopic(const RowArguments& arguments, const Topic& topic);
int SubscribeToTopic(const Arguments& arguments, const Topic& topic, bool from_start,
                     std::optional<std::uint64_t> count);

inline kafka::Cluster ClusterOf(const Topic& topic) {
  if (!topic.properties_file) return {topic.brokers};
  return {topic.brokers, kafka::ReadProperties(*topic.properties_file)};
}

// Notices that a topic has gained partitions, within some seconds.
class GrowthWatch {
 public:
  // During an outage it gives the number that was `known`.
  std::int32_t Partitions(kafka::Client& brokers, const std::string& topic,
                          std::int32_t known) try {
    using namespace std::chrono_literals;
    if (client::Clock::now() < asked_ + 2s) return known;
    asked_ = client::Clock::now();
    return std::max(known, brokers.Partitions(topic, 500ms).value_or(0));
  } catch (const Error&) {
    return known;
  }

 private:
  client::Clock::time_point asked_ = client::Clock::now();
};

// How long the brokers may take to answer at first.
inline client::Duration FirstWait(const Arguments& arguments) {
  return std::min<client::Duration>(arguments.Target().timeout, std::chrono::seconds(10));
}

}  // namespace efda::cli
