// What Kafka holds of one partition's model. On the topic of state, which only the next owner
// reads: its checkpoint, and the segments and the tail of its event log. On the topic of shares,
// which every daemon follows: the statistics of its own rows.
#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>

#include "daemon/transport/kafka/checkpoint.h"
#include "daemon/transport/kafka/plan.h"
#include "daemon/transport/kafka/status_board.h"
#include "engine/model.h"
#include "kafka/pieces.h"
#include "kafka/writer.h"

namespace efda::daemon {

class Archive {
 public:
  // `writer` has fenced the partition's earlier owners. All must outlive this.
  Archive(const Plan& plan, std::int32_t partition, kafka::Writer& writer, StatusBoard& board);

  struct Restored {
    Model model;
    Offsets offsets;  // Empty if the partition has never been committed.
  };

  // Comes first. Throws if the state is incomplete or damaged.
  Restored Restore(const std::stop_token& stop);

  // Adds what has changed to the writer's transaction.
  void Store(Model& model, const Offsets& offsets);

 private:
  kafka::PieceWriter::Send SendTo(const kafka::Place& place, std::uint64_t& bytes);

  const Plan& plan_;
  kafka::Writer& writer_;
  StatusBoard& board_;
  kafka::Place state_place_;
  kafka::Place share_place_;

  // Of the latest Store().
  std::uint64_t state_bytes_ = 0;
  std::uint64_t share_bytes_ = 0;

  kafka::PieceWriter state_;
  kafka::PieceWriter share_;

  // From a migration.
  std::vector<std::string> outdated_;
  std::vector<std::shared_ptr<Blob>> unstored_;
};

}  // namespace efda::daemon
