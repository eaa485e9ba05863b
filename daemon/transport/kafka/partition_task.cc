#include "daemon/transport/kafka/partition_task.h"

#include <utility>

#include <spdlog/spdlog.h>

#include "base/limits.h"
#include "wire/quality.h"

namespace efda::daemon {
namespace {

using namespace std::chrono_literals;

// The first transaction of a cluster waits for its log of transactions to be made.
constexpr auto kFenceTime = 20s;

// For the last commit.
constexpr auto kGraceTime = 3s;

std::string TransactionalId(const GroupConfig& config, const kafka::Place& place) {
  return fmt::format("{}/{}/{}", config.group, place.topic, place.partition);
}

}  // namespace

PartitionTask::PartitionTask(const Surroundings& around, const kafka::Place& place,
                             std::stop_token stop)
    : around_(around),
      config_(around.plan.config),
      place_(place),
      stop_(std::move(stop)),
      writer_(config_.cluster, {.transactional_id = TransactionalId(config_, place),
                                .gives_up = [this] { return GivesUp(); }}),
      reader_(config_.cluster, config_.group),
      posteriors_([this](const v1::Posteriors& full) { Send(full); }),
      inlet_(place, config_.model, [this](const Batch& batch) { return Apply(batch); }) {
  const std::int32_t outputs =
      writer_.Open(config_.posteriors, kafka::Writer::Packing::kAsConfigured, kQuestionTime);
  output_ = {config_.posteriors, place.partition % outputs};

  // Only after the fence is the last commit sure to stay the last.
  writer_.Fence(kFenceTime);
  if (place.topic == config_.events) {
    job_ =
        std::make_unique<LearningJob>(around.plan, place.partition, writer_, around.board, stop_);
  } else {
    job_ = std::make_unique<ScoringJob>(around.plan);
  }
  committed_ = next_ = FindStart();
  reader_.Start(place_, next_);
}

bool PartitionTask::GivesUp() {
  if (!stop_.stop_requested()) return false;
  if (!stop_seen_) stop_seen_ = Clock::now();
  return !job_ || Clock::now() > *stop_seen_ + kGraceTime;
}

// The group's own offset is for queries, and for Kafka's tools. Events go by their state's.
std::int64_t PartitionTask::FindStart() {
  const std::optional<std::int64_t> covered = place_.topic == config_.events
                                                  ? job_->restored_offset()
                                                  : reader_.Committed(place_, kQuestionTime);
  const std::int64_t first = reader_.First(place_, kQuestionTime);
  if (!covered) return first;

  if (const std::int64_t end = reader_.End(place_, kQuestionTime); *covered > end) {
    throw Error(Cause::kInvalid,
                "the group has read up to offset {}, and the partition ends at {}: the topic has "
                "been replaced or cut short",
                *covered, end);
  }
  if (*covered >= first) return *covered;

  const auto expired = static_cast<std::uint64_t>(first - *covered);
  spdlog::warn("Kafka: {}: {} records were deleted before they were read", Describe(place_),
               expired);
  around_.board.Update([expired](v1::KafkaStatus& status) {
    status.set_expired_records(status.expired_records() + expired);
  });
  return first;
}

// The two are committed together, so they differ only if a topic was deleted, or the pool is late.
void PartitionTask::CheckShare() {
  const auto partition = static_cast<std::size_t>(place_.partition);
  const std::int64_t shared = around_.pool.latest()->offsets[partition];
  const std::int64_t stored = job_->restored_offset().value_or(0);
  if (shared < stored) Commit();
  if (shared <= stored) return;
  throw Error(Cause::kInvalid, "its share covers {} offsets, and its state in {} only {}", shared,
              config_.state(), stored);
}

void PartitionTask::Run() {
  while (!around_.pool.latest() && !stop_.stop_requested()) std::this_thread::sleep_for(10ms);
  if (stop_.stop_requested()) return;
  if (place_.topic == config_.events) CheckShare();

  spdlog::info("Kafka: took over {}, at offset {}", Describe(place_), next_);
  around_.board.SetFault(place_, "");
  around_.board.Update(
      [](v1::KafkaStatus& status) { status.set_takeovers(status.takeovers() + 1); });

  while (!stop_.stop_requested()) {
    const Clock::time_point due = Clock::now() + config_.commit_interval;
    while (!stop_.stop_requested() && Clock::now() < due &&
           inlet_.report().refusals.size() < limits::kRememberedRefusals) {
      Read();
    }
    inlet_.Flush();
    writer_.Poll();
    if (job_->Expire() || next_ > committed_) Commit();
    ShowProgress();
  }
}

void PartitionTask::Read() {
  const std::optional<kafka::Record> record = reader_.Next(inlet_.is_empty() ? 20ms : 0ms);
  if (!record) return inlet_.is_empty() ? Idle() : inlet_.Flush();

  // The end may lie past the last record, because a transaction's marker takes an offset.
  is_at_end_ = record->is_end;
  if (!is_at_end_) inlet_.Add(*record);
  next_ = std::max(next_, record->offset + (is_at_end_ ? 0 : 1));
}

void PartitionTask::Idle() {
  if (!is_at_end_ && next_ < reader_.LastKnownEnd(place_)) reader_.Nudge(place_);
  ShowProgress();
}

Applied PartitionTask::Apply(const Batch& batch) {
  Applied applied = WritePosteriors(config_.model, batch, posteriors_, [&](const Sink& sink) {
    return job_->Take(*around_.pool.latest(), batch, sink);
  });

  for (const Alarm& alarm : applied.alarms) {
    inlet_.report().alarms.push_back(wire::Encode(alarm, config_.model, job_->model().schema()));
  }
  return applied;
}

void PartitionTask::Send(const v1::Posteriors& posteriors) {
  posteriors.SerializeToString(&encoded_);
  writer_.Send(output_, {}, encoded_);
}

void PartitionTask::Commit() {
  job_->Store(next_);
  writer_.Commit(reader_, place_, next_);
  committed_ = next_;

  around_.on_report(std::exchange(inlet_.report(), {}));
  around_.board.Update([](v1::KafkaStatus& status) { status.set_commits(status.commits() + 1); });
}

void PartitionTask::ShowProgress() {
  const std::int64_t end = reader_.LastKnownEnd(place_);
  around_.board.Update(place_, [&](Board::Partition& partition) {
    partition.set_offset(committed_);
    if (end >= 0) partition.set_lag(std::max<std::int64_t>(end - committed_, 0));
    partition.set_remembered(job_->model().log().size());
  });
}

}  // namespace efda::daemon
