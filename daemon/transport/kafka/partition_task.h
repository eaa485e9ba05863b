// One unbroken ownership of a partition: fence, restore, and then read and commit in turns. For
// a model that does not merge, the owner of the first partition of events reads them all.
//
// A commit is one Kafka transaction of the posteriors, the state, the share and the offset, under a
// transactional id that belongs to the partition. So all four move together, and a former owner
// cannot commit. There is no recovery: after any fault, the next task starts from the last
// commit.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <stop_token>

#include "daemon/transport/kafka/job.h"
#include "daemon/transport/kafka/record_batcher.h"
#include "wire/posteriors.h"

namespace efda::daemon {

// What all of a daemon's partition tasks share. Each calls `on_report` from its own thread.
struct TaskContext {
  const Plan& plan;
  const ShareMerger& merger;
  StatusBoard& board;
  std::function<void(CommitReport)> on_report;
};

class PartitionTask {
 public:
  PartitionTask(const TaskContext& context, const kafka::Place& place, std::stop_token stop);

  // Until a stop is requested, and then it commits once more if the brokers answer.
  void Run();

 private:
  using Clock = std::chrono::steady_clock;

  struct Cursor {
    std::int64_t committed = 0;
    std::int64_t next = 0;  // What the next commit will cover.
    bool is_at_end = false;
    SourceHealth health;
  };

  bool GivesUp();
  std::int64_t FindStart(const kafka::Place& place, std::optional<std::int64_t> covered);
  void CheckShare();
  void Read();
  void Idle();
  Applied Apply(const Batch& batch);
  void Send(const v1::Posteriors& posteriors);
  void Commit();
  void ShowProgress();

  const TaskContext& context_;
  const GroupConfig& config_;
  kafka::Place place_;
  std::stop_token stop_;
  std::optional<Clock::time_point> stop_seen_;

  kafka::Writer writer_;
  kafka::Reader reader_;
  std::int32_t outputs_;  // The partitions of posteriors.
  std::string encoded_;
  wire::PosteriorWriter posteriors_;
  std::unique_ptr<Job> job_;
  RecordBatcher records_;

  std::map<kafka::Place, Cursor> cursors_;
  bool is_held_ = false;
};

}  // namespace efda::daemon
