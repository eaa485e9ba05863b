#include "kafka/reader.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace efda::kafka {
namespace {

// librdkafka mends any other fault by trying again.
constexpr std::array kLastingFaults{RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET,
                                    RD_KAFKA_RESP_ERR__BAD_COMPRESSION,
                                    RD_KAFKA_RESP_ERR__BAD_MSG,
                                    RD_KAFKA_RESP_ERR__FATAL,
                                    RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED,
                                    RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE,
                                    RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED};

Client::Setup SetupOf(const std::string& group) {
  return {.type = RD_KAFKA_CONSUMER,
          .defaults = {{"group.id", group},
                       {"isolation.level", "read_committed"},
                       {"fetch.wait.max.ms", "100"},
                       {"fetch.error.backoff.ms", "100"},
                       {"queued.max.messages.kbytes", "16384"}},
          .fixed = {{"enable.auto.commit", "false"},
                    {"enable.auto.offset.store", "false"},
                    {"enable.partition.eof", "true"},
                    {"auto.offset.reset", "error"},
                    {"group.instance.id", ""}}};
}

std::string_view TextAt(const void* data, std::size_t size) {
  return {static_cast<const char*>(data), size};
}

}  // namespace

Reader::Reader(const Cluster& cluster, const std::string& group)
    : client_(cluster, SetupOf(group)) {}

void Reader::Start(const Place& place, std::int64_t offset) {
  client_.Check(Failure(rd_kafka_incremental_assign(client_.handle(), ListOf(place, offset).get())),
                fmt::format("read {}", Quoted(place.topic)));
}

std::optional<Record> Reader::Next(Duration timeout) {
  message_.reset(rd_kafka_consumer_poll(client_.handle(), Milliseconds(timeout)));
  if (!message_) return std::nullopt;

  const rd_kafka_message_t& message = *message_;
  Record record{.partition = message.partition,
                .offset = message.offset,
                .is_end = message.err == RD_KAFKA_RESP_ERR__PARTITION_EOF};
  if (record.is_end) return record;

  if (message.err != RD_KAFKA_RESP_ERR_NO_ERROR) {
    if (std::ranges::count(kLastingFaults, message.err) == 0) return std::nullopt;
    throw client_.Unavailable("read a record", rd_kafka_message_errstr(&message));
  }
  record.key = TextAt(message.key, message.key_len);
  if (message.payload != nullptr) record.value = TextAt(message.payload, message.len);
  return record;
}

// A broker that has just become the leader may tell a fetch of too early an end, but not a request
// for it.
void Reader::ReadAll(const Place& place, Duration timeout, const std::stop_token& stop,
                     const std::function<void(const Record&)>& visit) {
  const std::int64_t end = End(place, timeout);
  if (end == 0) return;

  Start(place, kFirst);
  while (!stop.stop_requested()) {
    const std::optional<Record> record = Next(Duration(20));
    if (!record) {
      Nudge(place);
    } else if (!record->is_end) {
      visit(*record);
    } else if (record->offset >= end) {
      return;
    }
  }
  throw Error(Cause::kUnavailable, "stopped while reading {}", Quoted(place.topic));
}

// rd_kafka_query_watermark_offsets() would not keep to its timeout while the broker is down.
std::int64_t Reader::Ask(const Place& place, std::int64_t which, Duration timeout) {
  const PlaceList list = ListOf(place, which);
  const std::string action = fmt::format("get the offsets of {}", Quoted(place.topic));
  client_.Check(rd_kafka_offsets_for_times(client_.handle(), list.get(), Milliseconds(timeout)),
                action);
  client_.Check(list->elems->err, action);
  if (list->elems->offset < 0) throw client_.Unavailable(action, "the partition has no leader");
  return list->elems->offset;
}

std::optional<std::int64_t> Reader::Committed(const Place& place, Duration timeout) {
  const PlaceList list = ListOf(place, RD_KAFKA_OFFSET_INVALID);
  const char* action = "get the group's offsets";
  client_.Check(rd_kafka_committed(client_.handle(), list.get(), Milliseconds(timeout)), action);
  client_.Check(list->elems->err, action);
  return list->elems->offset < 0 ? std::nullopt : std::optional(list->elems->offset);
}

std::int64_t Reader::LastKnownEnd(const Place& place) const {
  std::int64_t first = -1;
  std::int64_t end = -1;
  rd_kafka_get_watermark_offsets(client_.handle(), place.topic.c_str(), place.partition, &first,
                                 &end);
  return end;
}

void Reader::Nudge(const Place& place) {
  rd_kafka_offsets_for_times(client_.handle(), ListOf(place, RD_KAFKA_OFFSET_END).get(), 200);
}

}  // namespace efda::kafka
