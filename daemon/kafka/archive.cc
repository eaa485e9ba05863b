#include "daemon/kafka/archive.h"

#include <utility>

#include "daemon/kafka/checkpoint.h"
#include "engine/sharing/share.h"
#include "wire/now.h"

namespace efda::daemon {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kPagePrefix = "page/";

std::uint64_t PagePieces(const kafka::PieceCounts& counts) {
  std::uint64_t pieces = 0;
  for (const auto& [name, count] : counts) pieces += name.starts_with(kPagePrefix) ? count : 0;
  return pieces;
}

}  // namespace

Archive::Archive(const Plan& plan, std::int32_t partition, kafka::Writer& writer, Board& board)
    : plan_(plan),
      writer_(writer),
      board_(board),
      state_place_{plan.config.state(), partition},
      share_place_{plan.config.shares(), partition},
      state_(SendTo(state_place_, state_bytes_)),
      share_(SendTo(share_place_, share_bytes_)) {
  for (const std::string& topic : {state_place_.topic, share_place_.topic}) {
    writer.Open(topic, kafka::Writer::Packing::kCompressed, kQuestionTime);
  }
}

kafka::PieceWriter::Send Archive::SendTo(const kafka::Place& place, std::uint64_t& bytes) {
  return [this, &place, &bytes](std::string_view key, std::optional<std::string_view> value) {
    writer_.Send(place, key, value);
    bytes += key.size() + value.value_or("").size();
  };
}

// A broker that has just become the leader may tell a fetch of too early an end, but not a request
// for it.
kafka::PieceCollector Archive::ReadState(const std::stop_token& stop) {
  kafka::Reader reader(plan_.config.cluster, plan_.config.group);
  const std::int64_t end = reader.End(state_place_, kQuestionTime);
  kafka::PieceCollector pieces;
  if (end == 0) return pieces;

  reader.Start(state_place_, kafka::Reader::kFirst);
  while (!stop.stop_requested()) {
    const std::optional<kafka::Record> record = reader.Next(20ms);
    if (!record) {
      reader.Nudge(state_place_);
    } else if (!record->is_end) {
      pieces.Add(record->key, record->value);
    } else if (record->offset >= end) {
      return pieces;
    }
  }
  throw Error(Cause::kUnavailable, "stopped while restoring");
}

Archive::Restored Archive::Restore(const std::stop_token& stop) {
  kafka::PieceCollector pieces = ReadState(stop);
  const kafka::PieceCounts counts = pieces.Counts();
  if (counts.empty()) return {ModelShare::Start(plan_.spec, plan_.partitions), std::nullopt};

  Checkpoint checkpoint = UnsealCheckpoint(pieces.Take(kCheckpointName), plan_.spec);
  if (checkpoint.page_pieces != PagePieces(counts)) {
    throw Error(Cause::kInvalid, "{} has {} records of remembered events, and should have {}",
                Describe(state_place_), PagePieces(counts), checkpoint.page_pieces);
  }

  StoredEvents events;
  for (const auto& [name, count] : counts) {
    if (name.starts_with(kPagePrefix)) events.Add(pieces.Take(name));
  }
  state_ = kafka::PieceWriter(SendTo(state_place_, state_bytes_), counts);
  return {Model(std::move(checkpoint.state), std::move(events)), checkpoint.offset};
}

void Archive::Store(Model& model, std::int64_t offset) {
  for (const Page& page : model.TakePages()) {
    const std::string name = fmt::format("{}{}", kPagePrefix, page.number);
    std::string entries;
    for (const std::string& record : page.records) entries += record;
    page.clears ? state_.Replace(name, entries) : state_.Append(name, entries);
  }

  const Time now = Now();
  state_.Replace(kCheckpointName,
                 SealCheckpoint({model.Save(), offset, now, PagePieces(state_.counts())}));
  share_.Replace(kShareName,
                 SealCheckpoint({ModelShare::Of(model, plan_.partitions), offset, now}));

  board_.Update([this](v1::KafkaStatus& status) {
    status.set_state_bytes(status.state_bytes() + std::exchange(state_bytes_, 0));
    status.set_share_bytes(status.share_bytes() + std::exchange(share_bytes_, 0));
  });
}

}  // namespace efda::daemon
