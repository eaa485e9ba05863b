#include "kafka/writer.h"

#include <utility>

#include "base/text.h"

namespace efda::kafka {
namespace {

constexpr int kWaitMilliseconds = 250;

// This step is not tried again: its late answer could be taken for that of the commit.
constexpr int kOffsetMilliseconds = 5000;

Properties DefaultsOf(const Writer::Setup& setup) {
  Properties defaults = setup.defaults;
  defaults.emplace("queue.buffering.max.kbytes", "16384");
  return defaults;
}

}  // namespace

Writer::Writer(const Cluster& cluster, Setup setup)
    : setup_(std::move(setup)),
      client_(cluster,
              {.defaults = DefaultsOf(setup_),
               .fixed = {{"enable.idempotence", "true"},
                         {"delivery.report.only.error", "true"},
                         {"transactional.id", setup_.transactional_id}},
               .on_undelivered = [this](rd_kafka_resp_err_t code) { undelivered_ = code; }}) {}

std::int32_t Writer::Open(const std::string& topic, Packing packing, Duration timeout) {
  rd_kafka_topic_conf_t* configuration = rd_kafka_default_topic_conf_dup(client_.handle());
  if (packing == Packing::kCompressed) {
    rd_kafka_topic_conf_set(configuration, "compression.codec", "lz4", nullptr, 0);
  }
  topics_[topic].reset(rd_kafka_topic_new(client_.handle(), topic.c_str(), configuration));
  return client_.RequirePartitions(topic, timeout);
}

void Writer::Poll(Duration wait) {
  rd_kafka_poll(client_.handle(), Milliseconds(wait));
  client_.Check(undelivered_, "deliver a record");
}

void Writer::CheckPatience(std::string_view action) const {
  if (setup_.gives_up && setup_.gives_up()) throw client_.Unavailable(action, "gave up waiting");
}

void Writer::Begin() {
  if (setup_.transactional_id.empty() || std::exchange(in_transaction_, true)) return;
  client_.Check(Failure(rd_kafka_begin_transaction(client_.handle())), "begin a transaction");
}

void Writer::Send(const Place& place, std::string_view key, std::optional<std::string_view> value) {
  Poll();
  Begin();
  rd_kafka_topic_t* topic = topics_.at(place.topic).get();
  char* bytes = value ? const_cast<char*>(value->data()) : nullptr;  // It is only copied.

  while (rd_kafka_produce(topic, place.partition, RD_KAFKA_MSG_F_COPY, bytes,
                          value ? value->size() : 0, key.empty() ? nullptr : key.data(), key.size(),
                          nullptr) != 0) {
    const rd_kafka_resp_err_t code = rd_kafka_last_error();
    const std::string action = fmt::format("write to {}", Quoted(place.topic));
    if (code != RD_KAFKA_RESP_ERR__QUEUE_FULL) client_.Check(code, action);
    Poll(Duration(5));
    CheckPatience(action);
  }
}

void Writer::Flush() {
  while (rd_kafka_flush(client_.handle(), kWaitMilliseconds) != RD_KAFKA_RESP_ERR_NO_ERROR) {
    Poll();
    CheckPatience("deliver the records");
  }
  Poll();
}

// A call that has timed out goes on in the background, and the same call takes it up again.
void Writer::Retry(rd_kafka_error_t* (*call)(rd_kafka_t*, int), std::string_view action,
                   Clock::time_point deadline) {
  for (;;) {
    const Failure failure(call(client_.handle(), kWaitMilliseconds));
    if (!failure || rd_kafka_error_is_retriable(failure.get()) == 0 || Clock::now() > deadline) {
      return client_.Check(failure, action);
    }
    Poll();
    CheckPatience(action);
  }
}

// To librdkafka, brokers that can keep no transactions are a fault that will pass.
void Writer::Fence(Duration timeout) {
  Retry(rd_kafka_init_transactions, "take over the partition", Clock::now() + timeout);
}

void Writer::Commit(Reader& reader, const std::map<Place, std::int64_t>& offsets) {
  Begin();
  Flush();

  const PlaceList list(rd_kafka_topic_partition_list_new(1));
  for (const auto& [place, offset] : offsets) {
    rd_kafka_topic_partition_list_add(list.get(), place.topic.c_str(), place.partition)->offset =
        offset;
  }
  const Owned<rd_kafka_consumer_group_metadata_t, rd_kafka_consumer_group_metadata_destroy> group(
      rd_kafka_consumer_group_metadata(reader.client().handle()));
  client_.Check(Failure(rd_kafka_send_offsets_to_transaction(client_.handle(), list.get(),
                                                             group.get(), kOffsetMilliseconds)),
                "commit an offset");
  Retry(rd_kafka_commit_transaction, "commit");
  in_transaction_ = false;
}

}  // namespace efda::kafka
