// Turns one partition's records into batches, and accounts for every row. Small records with the
// same columns are gathered into one batch.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "daemon/kafka/commit_report.h"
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

  [[nodiscard]] bool is_empty() const { return sources_.empty(); }
  [[nodiscard]] CommitReport& report() { return report_; }

 private:
  struct Source {
    std::int64_t offset = 0;
    std::size_t rows = 0;
  };

  void Decode(const kafka::Record& record, Source& source);
  void Count(Applied applied);
  void Refuse(v1::Refusal refusal, const Source& source);

  kafka::Place place_;
  std::string model_;
  Apply apply_;

  v1::Events events_;
  Batch decoded_;
  Batch gathered_;
  std::vector<Source> sources_;  // Of the gathered rows.
  std::size_t gathered_bytes_ = 0;
  CommitReport report_;
};

}  // namespace efda::daemon
