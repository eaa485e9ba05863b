// What is done with one partition's events: they are learned, or only scored.
#pragma once

#include <cstdint>
#include <optional>

#include "daemon/transport/kafka/archive.h"
#include "daemon/transport/kafka/share_merger.h"

namespace efda::daemon {

class Job {
 public:
  virtual ~Job() = default;

  // Those of its last commit. Empty if it has had none.
  [[nodiscard]] virtual const Offsets& restored_offsets() const = 0;
  [[nodiscard]] virtual const Model& model() const = 0;

  // As Model::Apply(), with the group's latest merge.
  virtual Applied Take(const Merge& merge, const Batch& batch, const Sink& sink) = 0;

  // Forgets remembered events that are too old. True if there were any.
  virtual bool Expire() { return false; }

  // Adds its state to the transaction.
  virtual void Store(const Offsets& offsets) = 0;
};

// Learns the partition's rows as its own, and scores with those and the other partitions'.
class LearningJob final : public Job {
 public:
  LearningJob(const Plan& plan, std::int32_t partition, kafka::Writer& writer, StatusBoard& board,
              const std::stop_token& stop);

  [[nodiscard]] const Offsets& restored_offsets() const override { return restored_.offsets; }
  [[nodiscard]] const Model& model() const override { return restored_.model; }

  Applied Take(const Merge& merge, const Batch& batch, const Sink& sink) override;
  bool Expire() override;
  void Store(const Offsets& offsets) override { archive_.Store(restored_.model, offsets); }

 private:
  void JoinPeers(const Merge& merge);

  const Plan& plan_;
  std::size_t partition_;
  Archive archive_;
  Archive::Restored restored_;
  std::vector<ShareTree::Node> peers_;  // That the model has.
};

// Scores with the merge, as `efda predict` does.
class ScoringJob final : public Job {
 public:
  ScoringJob(const Plan& plan, std::int32_t partition, kafka::Writer& writer, kafka::Reader& reader,
             const std::stop_token& stop);

  [[nodiscard]] const Offsets& restored_offsets() const override { return restored_; }
  [[nodiscard]] const Model& model() const override { return model_; }

  Applied Take(const Merge& merge, const Batch& batch, const Sink& sink) override;
  void Store(const Offsets& offsets) override;

 private:
  const Plan& plan_;
  std::int32_t partition_;
  kafka::Writer& writer_;
  Offsets restored_;
  Model model_;
  ShareTree::Node total_;  // That the model is.
  std::uint64_t draws_ = 0;
};

}  // namespace efda::daemon
