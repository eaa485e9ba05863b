// Reads chosen partitions from chosen offsets. It joins no group, and commits nothing.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "kafka/client.h"

namespace efda::kafka {

// Valid until the reader's next one.
struct Record {
  std::int32_t partition = 0;
  std::int64_t offset = 0;
  std::string_view key;
  std::optional<std::string_view> value;  // Nothing in a tombstone.

  // It is no record: the partition has none, for now, from `offset` on.
  bool is_end = false;
};

class Reader {
 public:
  static constexpr std::int64_t kFirst = RD_KAFKA_OFFSET_BEGINNING;

  // `group` is the one whose offsets Committed() tells.
  Reader(const Cluster& cluster, const std::string& group);

  [[nodiscard]] Client& client() { return client_; }

  void Start(const Place& place, std::int64_t offset);

  // Nothing if the time runs out. It waits through an outage, and throws rather than skip a record.
  std::optional<Record> Next(Duration timeout);

  // Every record that a partition has now. Throws if a stop is requested first.
  void ReadAll(const Place& place, Duration timeout, const std::stop_token& stop,
               const std::function<void(const Record&)>& visit);

  // These ask a broker. The end is that of the committed transactions.
  std::int64_t First(const Place& place, Duration timeout) { return Ask(place, kFirst, timeout); }
  std::int64_t End(const Place& place, Duration timeout) {
    return Ask(place, RD_KAFKA_OFFSET_END, timeout);
  }
  std::optional<std::int64_t> Committed(const Place& place, Duration timeout);

  // The end as of the latest fetch. Negative before the first.
  [[nodiscard]] std::int64_t LastKnownEnd(const Place& place) const;

  // librdkafka stops fetching while its queue is full, and before release 2.2 it looks again only a
  // second later, or when it has something to send. This gives it that.
  void Nudge(const Place& place);

 private:
  std::int64_t Ask(const Place& place, std::int64_t which, Duration timeout);

  Client client_;
  Owned<rd_kafka_message_t, rd_kafka_message_destroy> message_;
};

}  // namespace efda::kafka
