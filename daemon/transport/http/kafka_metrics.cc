#include "daemon/transport/http/kafka_metrics.h"

namespace efda::daemon::http {
namespace {

void AddPartitions(const v1::KafkaStatus& kafka, Exposition& out) {
  using Partition = v1::KafkaStatus::Partition;
  const auto add = [&](std::string_view name, std::string_view help, auto figure) {
    out.Family(name, help);
    for (const Partition& entry : kafka.partitions()) {
      out.Add(figure(entry),
              {{"topic", entry.topic()}, {"partition", fmt::to_string(entry.partition())}});
    }
  };

  add("kafka_partition_running", "1 while a partition of this daemon's is being read, else 0.",
      [](const Partition& entry) { return entry.running() ? 1 : 0; });
  add("kafka_lag_records", "Its records that are not committed yet.", [](const Partition& entry) {
    return entry.has_lag() ? static_cast<double>(entry.lag()) : NAN;
  });
  add("kafka_remembered_events", "The events and labels that it remembers by id.",
      [](const Partition& entry) { return entry.remembered(); });
}

}  // namespace

void AddKafka(const v1::KafkaStatus& kafka, Exposition& out) {
  out.Family("kafka_connected", "1 while a broker answers, else 0.").Add(kafka.connected() ? 1 : 0);
  out.Family("kafka_failing", "1 while the status shows a fault, else 0.")
      .Add(kafka.error().empty() ? 0 : 1);
  out.Family("kafka_merge_delay_seconds", "The longest time from a commit to the latest merge.");
  if (kafka.has_merge_delay_seconds()) out.Add(kafka.merge_delay_seconds());

  out.Family("kafka_takeovers_total", "Times that a partition was restored.")
      .Add(kafka.takeovers());
  out.Family("kafka_commits_total", "Transactions committed.").Add(kafka.commits());
  out.Family("kafka_expired_records_total", "Records that Kafka deleted before they were read.")
      .Add(kafka.expired_records());

  out.Family("kafka_written_bytes_total", "Bytes for the group's own topics, before compression.");
  out.Add(kafka.share_bytes(), {{"kind", "shares"}});
  out.Add(kafka.state_bytes(), {{"kind", "state"}});
  AddPartitions(kafka, out);
}

}  // namespace efda::daemon::http
