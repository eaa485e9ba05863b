// Writes records, each once and in order, and waits while its queue is full. With a transactional
// id, it writes them in transactions. After an exception it is of no more use.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "kafka/reader.h"

namespace efda::kafka {

class Writer {
 public:
  struct Setup {
    std::string transactional_id;
    Properties defaults;
    std::function<bool()> gives_up;  // Asked now and then during a wait, which then throws.
  };

  Writer(const Cluster& cluster, Setup setup);

  // Before a topic's first record. Returns how many partitions it has.
  enum class Packing : std::uint8_t { kAsConfigured, kCompressed };
  std::int32_t Open(const std::string& topic, Packing packing, Duration timeout);

  [[nodiscard]] Client& client() { return client_; }

  // An empty key is none. Without a value, it is a tombstone.
  void Send(const Place& place, std::string_view key, std::optional<std::string_view> value);

  // Throws if a record has been given up. Call it now and then while there is nothing to send:
  // librdkafka queues its reports without limit until they are asked for.
  void Poll(Duration wait = {});

  // Waits until the brokers have every record.
  void Flush();

  // Before the first record. When it returns, every earlier writer of this transactional id can
  // commit no more, and the last one's open transaction has been aborted.
  void Fence(Duration timeout);

  // Commits the records since the last commit, with offsets for the group of `reader`.
  void Commit(Reader& reader, const std::map<Place, std::int64_t>& offsets);

 private:
  using Clock = std::chrono::steady_clock;

  void Begin();
  void CheckPatience(std::string_view action) const;
  void Retry(rd_kafka_error_t* (*call)(rd_kafka_t*, int), std::string_view action,
             Clock::time_point deadline = Clock::time_point::max());

  Setup setup_;
  rd_kafka_resp_err_t undelivered_ = RD_KAFKA_RESP_ERR_NO_ERROR;
  bool in_transaction_ = false;
  Client client_;
  std::map<std::string, TopicHandle> topics_;
};

}  // namespace efda::kafka
