#include "cli/output/kafka_status.h"

#include <fmt/format.h>

#include "cli/output/console.h"
#include "cli/output/quantities.h"
#include "cli/output/text_table.h"

namespace efda::cli {

bool IsHealthy(const v1::Status& status) {
  if (!status.storage_error().empty() || !status.source_error().empty()) return false;
  return !status.has_kafka() || (status.kafka().connected() && status.kafka().error().empty());
}

std::string Headline(const v1::KafkaStatus& status) {
  std::string line = fmt::format("group {}, model {}, {}", status.group(), status.model(),
                                 status.connected() ? "connected" : "NOT CONNECTED");
  if (status.partitions_size() > 0)
    line += fmt::format(", {} behind", Counted(status.lag(), "record"));
  if (status.expired_records() > 0) {
    line += fmt::format(", {} deleted unread", status.expired_records());
  }
  return status.error().empty() ? line : line + "; FAILING: " + status.error();
}

void PrintPartitions(const v1::KafkaStatus& status) {
  if (status.partitions().empty()) return;
  const auto cell = [](bool known, auto value) { return known ? fmt::to_string(value) : "-"; };

  TextTable table;
  table.Add({"topic", "partition", "state", "offset", "lag", "remembered"});
  for (const v1::KafkaStatus::Partition& partition : status.partitions()) {
    const char* state = partition.error().empty() ? "restoring" : "failing";
    table.Add({partition.topic(), fmt::to_string(partition.partition()),
               partition.running() ? "running" : state,
               cell(partition.has_offset(), partition.offset()),
               cell(partition.has_lag(), partition.lag()), fmt::to_string(partition.remembered())});
  }
  Print("\n");
  table.Print();
}

}  // namespace efda::cli
