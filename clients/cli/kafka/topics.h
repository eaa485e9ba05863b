// efda publish and efda subscribe with --kafka. Neither needs a daemon.
#pragma once

#include "cli/commands/arguments.h"
#include "kafka/cluster.h"

namespace efda::cli {

Command PublishToTopic;    // publish.cc
Command SubscribeToTopic;  // subscribe.cc

inline kafka::Cluster ClusterOf(const Arguments::Topic& topic) {
  if (!topic.properties_file) return {topic.brokers};
  return {topic.brokers, kafka::ReadProperties(*topic.properties_file)};
}

// How long the brokers may take to answer at first.
inline client::Duration FirstWait(const Arguments& arguments) {
  return std::min<client::Duration>(arguments.Target().timeout, std::chrono::seconds(10));
}

}  // namespace efda::cli
