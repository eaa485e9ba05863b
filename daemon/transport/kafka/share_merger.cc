#include "daemon/transport/kafka/share_merger.h"

#include <pthread.h>

#include <numeric>
#include <set>
#include <utility>

#include "daemon/transport/kafka/checkpoint.h"
#include "daemon/transport/kafka/persist.h"
#include "kafka/pieces.h"
#include "kafka/reader.h"
#include "wire/now.h"

namespace efda::daemon {

using namespace std::chrono_literals;

Model Merge::Total(const Plan& plan) const {
  if (!tree.total()) return ModelShare::Start(plan.spec, plan.shards);
  const auto version = static_cast<std::uint64_t>(std::reduce(offsets.begin(), offsets.end()));
  return ModelShare(*tree.total()).Finish({plan.origin, version});
}

ShareMerger::ShareMerger(const Plan& plan, StatusBoard& board, OnModel on_model)
    : plan_(plan),
      board_(board),
      on_model_(std::move(on_model)),
      merge_{ShareTree(plan.shards), std::vector<std::int64_t>(plan.shards)},
      thread_([this](const std::stop_token& stop) {
        pthread_setname_np(pthread_self(), "efda-merge");
        Persist(
            stop, [&] { Follow(stop); },
            [this](const std::exception& fault) {
              board_.SetFault(StatusBoard::Of::kMerge, fault.what());
            });
      }) {}

std::shared_ptr<const Merge> ShareMerger::latest() const {
  const std::scoped_lock lock(mutex_);
  return latest_;
}

// Nothing is merged before the end of every partition, so that no older share is ever served.
void ShareMerger::Follow(const std::stop_token& stop) {
  const std::string topic = plan_.config.shares();
  kafka::Reader reader(plan_.config.cluster, plan_.config.group);
  std::set<std::int32_t> unread;
  for (std::int32_t partition = 0; std::cmp_less(partition, plan_.shards); ++partition) {
    reader.Start({topic, partition}, kafka::Reader::kFirst);
    unread.insert(partition);
  }

  std::vector followers(plan_.shards, kafka::PieceFollower(kShareName));
  Sealed shares;
  std::optional<std::chrono::steady_clock::time_point> due;
  while (!stop.stop_requested()) {
    const std::optional<kafka::Record> record = reader.Next(20ms);
    if (!record && !unread.empty()) reader.Nudge({topic, *unread.begin()});
    if (record && record->is_end) unread.erase(record->partition);
    if (record && record->value) {
      const auto partition = static_cast<std::size_t>(record->partition);
      auto sealed = followers.at(partition).Add(record->key, *record->value);
      if (sealed) shares[partition] = std::move(*sealed);
    }

    if (!unread.empty()) continue;
    if (due && (shares.empty() || std::chrono::steady_clock::now() < *due)) continue;
    Publish(std::exchange(shares, {}));
    due = std::chrono::steady_clock::now() + plan_.config.commit_interval;
  }
}

// Partitions go on learning when their shares do not add up, so that nothing is lost meanwhile.
void ShareMerger::Publish(const Sealed& shares) {
  std::optional<Model> total;
  try {
    total = AddUp(shares);
    board_.SetFault(StatusBoard::Of::kMerge, "");
  } catch (const Error& error) {
    board_.SetFault(StatusBoard::Of::kMerge,
                    fmt::format("the merge has stopped: {}", error.what()));
  }

  auto copy = std::make_shared<const Merge>(merge_);
  {
    const std::scoped_lock lock(mutex_);
    latest_.swap(copy);
  }
  if (total) on_model_(std::move(*total));
}

Model ShareMerger::AddUp(const Sealed& shares) {
  Time earliest = Now();
  for (const auto& [partition, sealed] : shares) {
    Checkpoint share = UnsealCheckpoint(sealed, plan_.spec);
    merge_.tree.Put(partition, std::move(share.state));
    merge_.offsets[partition] = std::reduce(share.offsets.begin(), share.offsets.end());
    earliest = std::min(earliest, share.time);
  }
  merge_.tree.AddUp();
  Model total = merge_.Total(plan_);

  // The first shares may have been there for any time.
  if (!latest()) return total;
  board_.Update(
      [&](v1::KafkaStatus& status) { status.set_merge_delay_seconds(Seconds(Now() - earliest)); });
  return total;
}

}  // namespace efda::daemon
