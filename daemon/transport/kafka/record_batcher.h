// Turns records into batches, and accounts for every row.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "daemon/core/batcher.h"
#include "daemon/core/source_health.h"
#include "daemon/transport/kafka/commit_report.h"
#include "daemon/transport/kafka/group_config.h"
#include "input/message_reader.h"
#include "kafka/reader.h"

namespace efda::daemon {

class RecordBatcher {
 public:
  // `apply` throws an Error of the cause kUnavailable if the partition must start again, and any
  // other if it refuses the batch whole.
  using Apply = std::function<Applied(const Batch&)>;

  RecordBatcher(const GroupConfig& config, const std::string& topic, Apply apply)
      : config_(config), place_{topic}, apply_(std::move(apply)) {}

  // `schema` is that of the model that will get it.
  void Add(const kafka::Record& record, const Schema& schema, SourceHealth& health);

  // Applies what has been gathered.
  void Flush();

  // That of the batch that is being gathered or applied.
  [[nodiscard]] std::int32_t partition() const { return place_.partition; }

  [[nodiscard]] bool is_empty() const { return batcher_.empty(); }
  [[nodiscard]] CommitReport& report() { return report_; }

 private:
  void Take(const Batch& batch, std::span<const Part> parts);
  void Refuse(v1::Refusal refusal, const Part& part);
  void RefuseWhole(const Error& error, const Part& part);

  const GroupConfig& config_;
  kafka::Place place_;
  Apply apply_;
  MessageReader reader_;
  std::string json_;
  Batcher batcher_;
  CommitReport report_;
};

}  // namespace efda::daemon
