// Turns one partition's records into batches, and accounts for every row.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "daemon/core/batcher.h"
#include "daemon/transport/kafka/commit_report.h"
#include "kafka/reader.h"

namespace efda::daemon {

class Inlet {
 public:
  // `apply` throws an Error of the cause kUnavailable if the partition must start again, and any
  // other if it refuses the batch whole.
  using Apply = std::function<Applied(const Batch&)>;

  Inlet(kafka::Place place, std::string model, Apply apply)
      : place_(std::move(place)), model_(std::move(model)), apply_(std::move(apply)) {}

  void Add(const kafka::Record& record);

  // Applies what has been gathered.
  void Flush();

  [[nodiscard]] bool is_empty() const { return batcher_.empty(); }
  [[nodiscard]] CommitReport& report() { return report_; }

 private:
  void Take(const Batch& batch, std::span<const Part> parts);
  void Refuse(v1::Refusal refusal, const Part& part);

  kafka::Place place_;
  std::string model_;
  Apply apply_;
  Batcher batcher_;
  CommitReport report_;
};

}  // namespace efda::daemon
