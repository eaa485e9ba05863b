#include "daemon/transport/kafka/job.h"

#include <utility>

#include <spdlog/spdlog.h>

#include "daemon/transport/kafka/query_offsets.h"

namespace efda::daemon {

LearningJob::LearningJob(const Plan& plan, std::int32_t partition, kafka::Writer& writer,
                         StatusBoard& board, const std::stop_token& stop)
    : plan_(plan),
      partition_(static_cast<std::size_t>(partition)),
      archive_(plan, partition, writer, board),
      restored_(archive_.Restore(stop)) {}

// Peers that do not fit fail the merger's merge too, which reports it.
void LearningJob::JoinPeers(const Merge& merge) {
  std::vector<ShareTree::Node> peers = merge.tree.AllBut(partition_);
  if (peers == peers_) return;

  peers_ = std::move(peers);
  try {
    if (std::optional<ModelShare> sum = ShareTree::Sum(peers_)) {
      std::move(*sum).Join(restored_.model);
    }
  } catch (const Error& error) {
    spdlog::debug("partition {} keeps its earlier peers: {}", partition_, error.what());
  }
}

Applied LearningJob::Take(const Merge& merge, const Batch& batch, const Sink& sink) {
  JoinPeers(merge);
  return restored_.model.Apply(batch, plan_.now(), sink);
}

bool LearningJob::Expire() { return restored_.model.Expire(plan_.now()); }

// The group's own offset comes first, so that Kafka's tools can move it.
ScoringJob::ScoringJob(const Plan& plan, std::int32_t partition, kafka::Writer& writer,
                       kafka::Reader& reader, const std::stop_token& stop)
    : plan_(plan),
      partition_(partition),
      writer_(writer),
      model_(ModelShare::Start(plan.spec, plan.shards)) {
  writer.Open(plan.config.shares(), kafka::Writer::Packing::kAsConfigured, kQuestionTime);
  std::optional<std::int64_t> offset =
      reader.Committed({plan.config.queries, partition}, kQuestionTime);
  if (!offset) offset = FindQueryOffset(plan.config, partition, stop);
  if (offset) restored_.push_back(*offset);
}

void ScoringJob::Store(const Offsets& offsets) {
  StoreQueryOffset(plan_.config, partition_, offsets.front(), writer_);
}

// Each merge brings a new model, whose own count of draws would start again.
Applied ScoringJob::Take(const Merge& merge, const Batch& batch, const Sink& sink) {
  if (batch.retracts) throw Error(Cause::kInvalid, "a retraction belongs on the topic of events");
  if (total_ != merge.tree.total()) {
    model_ = merge.Total(plan_);
    total_ = merge.tree.total();
  }

  const Query query{.first_draw = std::exchange(draws_, draws_ + batch.rows)};
  return model_.Predict(batch, sink, query);
}

}  // namespace efda::daemon
