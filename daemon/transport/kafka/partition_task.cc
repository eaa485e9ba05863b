#include "daemon/transport/kafka/partition_task.h"

#include <numeric>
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

// After so many records in a row that cannot be decoded, it reads no more.
constexpr std::size_t kMostUndecodable = 1000;

std::string TransactionalId(const GroupConfig& config, const kafka::Place& place) {
  return fmt::format("{}/{}/{}", config.group, place.topic, place.partition);
}

}  // namespace

PartitionTask::PartitionTask(const TaskContext& context, const kafka::Place& place,
                             std::stop_token stop)
    : context_(context),
      config_(context.plan.config),
      place_(place),
      stop_(std::move(stop)),
      writer_(config_.cluster, {.transactional_id = TransactionalId(config_, place),
                                .gives_up = [this] { return GivesUp(); }}),
      reader_(config_.cluster, config_.group),
      outputs_(
          writer_.Open(config_.posteriors, kafka::Writer::Packing::kAsConfigured, kQuestionTime)),
      posteriors_([this](const v1::Posteriors& full) { Send(full); }),
      records_(config_, place.topic, [this](const Batch& batch) { return Apply(batch); }) {
  // Only after the fence is the last commit sure to stay the last.
  writer_.Fence(kFenceTime);
  if (place.topic == config_.events) {
    job_ =
        std::make_unique<LearningJob>(context.plan, place.partition, writer_, context.board, stop_);
  } else {
    job_ = std::make_unique<ScoringJob>(context.plan, place.partition, writer_, reader_, stop_);
  }

  const Offsets& covered = job_->restored_offsets();
  for (std::size_t i = 0; const kafka::Place& own : context.plan.ReadWith(place)) {
    Cursor& cursor = cursors_[own];
    if (i < covered.size()) cursor.health.NoteDecoded();
    cursor.committed = cursor.next =
        FindStart(own, i < covered.size() ? std::optional(covered[i]) : std::nullopt);
    reader_.Start(own, cursor.next);
    ++i;
  }
}

bool PartitionTask::GivesUp() {
  if (!stop_.stop_requested()) return false;
  if (!stop_seen_) stop_seen_ = Clock::now();
  return !job_ || Clock::now() > *stop_seen_ + kGraceTime;
}

std::int64_t PartitionTask::FindStart(const kafka::Place& place,
                                      std::optional<std::int64_t> covered) {
  const std::int64_t first = reader_.First(place, kQuestionTime);
  if (!covered) return first;

  if (const std::int64_t end = reader_.End(place, kQuestionTime); *covered > end) {
    throw Error(Cause::kInvalid,
                "the group has read up to offset {}, and the partition ends at {}: the topic has "
                "been replaced or cut short",
                *covered, end);
  }
  if (*covered >= first) return *covered;

  const auto expired = static_cast<std::uint64_t>(first - *covered);
  spdlog::warn("Kafka: {}: {} records were deleted before they were read", Describe(place),
               expired);
  context_.board.Update([expired](v1::KafkaStatus& status) {
    status.set_expired_records(status.expired_records() + expired);
  });
  return first;
}

// The two are committed together. They differ if the merger is late; if a broker lost the end of
// one topic with its power, and then the state and the events give the share again; or if a topic
// was deleted.
void PartitionTask::CheckShare() {
  const auto shard = static_cast<std::size_t>(place_.partition);
  const std::int64_t shared = context_.merger.latest()->offsets[shard];
  const Offsets& stored = job_->restored_offsets();
  if (stored.empty() && shared > 0) {
    throw Error(Cause::kInvalid, "its share covers {} offsets, and {} has no state for it", shared,
                config_.state());
  }
  if (shared != std::reduce(stored.begin(), stored.end())) Commit();
}

void PartitionTask::Run() {
  while (!context_.merger.latest() && !stop_.stop_requested()) std::this_thread::sleep_for(10ms);
  if (stop_.stop_requested()) return;
  if (place_.topic == config_.events) CheckShare();

  for (const auto& [place, cursor] : cursors_) {
    spdlog::info("Kafka: took over {}, at offset {}", Describe(place), cursor.next);
  }
  context_.board.Update(
      [](v1::KafkaStatus& status) { status.set_takeovers(status.takeovers() + 1); });
  ShowProgress();

  const auto has_read = [](const auto& entry) {
    return entry.second.next > entry.second.committed;
  };
  while (!stop_.stop_requested()) {
    const Clock::time_point due = Clock::now() + config_.commit_interval;
    while (!stop_.stop_requested() && Clock::now() < due &&
           records_.report().refusals.size() < limits::kRememberedRefusals) {
      is_held_ ? std::this_thread::sleep_for(20ms) : Read();
    }
    records_.Flush();
    writer_.Poll();
    if (job_->Expire() || std::ranges::any_of(cursors_, has_read)) Commit();
    context_.on_report(std::exchange(records_.report(), {}));
    ShowProgress();
  }
}

// The offset passes a record that cannot be decoded only with a later one that can. So a topic in
// another format is still there once the configuration has been mended.
void PartitionTask::Read() {
  const std::optional<kafka::Record> record = reader_.Next(records_.is_empty() ? 20ms : 0ms);
  if (!record) return records_.is_empty() ? Idle() : records_.Flush();

  Cursor& cursor = cursors_.size() == 1 ? cursors_.begin()->second
                                        : cursors_.at({place_.topic, record->partition});
  cursor.is_at_end = record->is_end;
  if (!record->is_end) records_.Add(*record, job_->model().schema(), cursor.health);
  if (cursor.health.undecodable() > 0 && !config_.skips_undecodable) {
    is_held_ = cursor.health.undecodable() >= kMostUndecodable;
    return;
  }

  // The end may lie past the last record, because a transaction's marker takes an offset.
  cursor.next = std::max(cursor.next, record->offset + (record->is_end ? 0 : 1));
}

void PartitionTask::Idle() {
  for (const auto& [place, cursor] : cursors_) {
    if (!cursor.is_at_end && cursor.next < reader_.LastKnownEnd(place)) reader_.Nudge(place);
  }
  ShowProgress();
}

Applied PartitionTask::Apply(const Batch& batch) {
  Applied applied = WritePosteriors(config_.model, batch, posteriors_, [&](const Sink& sink) {
    return job_->Take(*context_.merger.latest(), batch, sink);
  });

  for (const Alarm& alarm : applied.alarms) {
    records_.report().alarms.push_back(wire::Encode(alarm, config_.model, job_->model().schema()));
  }
  return applied;
}

void PartitionTask::Send(const v1::Posteriors& posteriors) {
  posteriors.SerializeToString(&encoded_);
  writer_.Send({config_.posteriors, records_.partition() % outputs_}, {}, encoded_);
}

void PartitionTask::Commit() {
  Offsets offsets;
  std::map<kafka::Place, std::int64_t> by_place;
  for (const auto& [place, cursor] : cursors_) offsets.push_back(by_place[place] = cursor.next);
  job_->Store(offsets);
  writer_.Commit(reader_, by_place);

  for (auto& [place, cursor] : cursors_) cursor.committed = cursor.next;
  context_.board.Update([](v1::KafkaStatus& status) { status.set_commits(status.commits() + 1); });
}

void PartitionTask::ShowProgress() {
  for (const auto& [place, cursor] : cursors_) {
    const std::int64_t end = reader_.LastKnownEnd(place);
    const std::int64_t committed = cursor.committed;
    const std::size_t remembered = place == place_ ? job_->model().log().size() : 0;
    context_.board.SetFault(place, cursor.health.Fault());
    context_.board.Update(place, [&](StatusBoard::Partition& partition) {
      partition.set_offset(committed);
      if (end >= 0) partition.set_lag(std::max<std::int64_t>(end - committed, 0));
      partition.set_remembered(remembered);
    });
  }
}

}  // namespace efda::daemon
