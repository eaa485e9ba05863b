// Owners of librdkafka's objects.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>

#include <librdkafka/rdkafka.h>

namespace efda::kafka {

using Duration = std::chrono::milliseconds;

inline int Milliseconds(Duration duration) { return static_cast<int>(duration.count()); }

template <auto kDestroy>
struct Destroyer {
  void operator()(auto* object) const { kDestroy(object); }
};

template <typename T, auto kDestroy>
using Owned = std::unique_ptr<T, Destroyer<kDestroy>>;

using Failure = Owned<rd_kafka_error_t, rd_kafka_error_destroy>;  // Null for success.
using TopicHandle = Owned<rd_kafka_topic_t, rd_kafka_topic_destroy>;
using PlaceList = Owned<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy>;

// One partition of one topic.
struct Place {
  std::string topic;
  std::int32_t partition = 0;

  auto operator<=>(const Place&) const = default;
};

inline PlaceList ListOf(const Place& place, std::int64_t offset) {
  PlaceList list(rd_kafka_topic_partition_list_new(1));
  rd_kafka_topic_partition_list_add(list.get(), place.topic.c_str(), place.partition)->offset =
      offset;
  return list;
}

}  // namespace efda::kafka
