#include "daemon/transport/kafka/archive.h"

#include <charconv>
#include <utility>

#include "engine/log/migration.h"
#include "engine/sharing/share.h"
#include "wire/now.h"

namespace efda::daemon {
namespace {

constexpr std::string_view kSegmentPrefix = "segment/";
constexpr const char* kTailName = "tail";
constexpr std::string_view kPagePrefix = "page/";  // Of release 0.1.0.

std::string SegmentName(std::uint64_t first) { return fmt::format("{}{}", kSegmentPrefix, first); }

// The names that have this prefix, by the number after it.
std::map<std::uint64_t, std::string> Numbered(const kafka::PieceCounts& counts,
                                              std::string_view prefix) {
  std::map<std::uint64_t, std::string> names;
  for (const auto& [name, count] : counts) {
    if (!name.starts_with(prefix)) continue;
    std::uint64_t number = 0;
    std::from_chars(name.data() + prefix.size(), name.data() + name.size(), number);
    names.emplace(number, name);
  }
  return names;
}

LogContents TakeLog(kafka::PieceCollector& pieces, const kafka::PieceCounts& counts,
                    ModelState& state) {
  if (const auto pages = Numbered(counts, kPagePrefix); !pages.empty() && state.log) {
    PageMigration migration(*state.log, [](const auto&) {});
    for (const auto& [number, name] : pages) migration.Add(pieces.Take(name));
    return std::move(migration).Finish();
  }

  LogContents log;
  for (const auto& [first, name] : Numbered(counts, kSegmentPrefix)) {
    log.segments.push_back(std::make_shared<Blob>(pieces.Take(name)));
  }
  if (counts.contains(kTailName)) log.tail = pieces.Take(kTailName);
  return log;
}

std::uint64_t LogPieces(const kafka::PieceCounts& counts) {
  std::uint64_t pieces = 0;
  for (const auto& [name, count] : counts) pieces += name != kCheckpointName ? count : 0;
  return pieces;
}

}  // namespace

Archive::Archive(const Plan& plan, std::int32_t partition, kafka::Writer& writer,
                 StatusBoard& board)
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

Archive::Restored Archive::Restore(const std::stop_token& stop) {
  kafka::PieceCollector pieces;
  kafka::Reader(plan_.config.cluster, plan_.config.group)
      .ReadAll(state_place_, kQuestionTime, stop,
               [&](const kafka::Record& record) { pieces.Add(record.key, record.value); });
  const kafka::PieceCounts counts = pieces.Counts();
  if (counts.empty()) return {ModelShare::Start(plan_.spec, plan_.shards)};

  Checkpoint checkpoint = UnsealCheckpoint(pieces.Take(kCheckpointName), plan_.spec);
  if (checkpoint.page_pieces != LogPieces(counts)) {
    throw Error(Cause::kInvalid, "{} has {} records of remembered events, and should have {}",
                Describe(state_place_), LogPieces(counts), checkpoint.page_pieces);
  }

  LogContents log = TakeLog(pieces, counts, checkpoint.state);
  state_ = kafka::PieceWriter(SendTo(state_place_, state_bytes_), counts);
  Model model(std::move(checkpoint.state), log);

  // What release 0.1.0 stored is replaced at the first commit.
  for (const auto& [number, name] : Numbered(counts, kPagePrefix)) outdated_.push_back(name);
  if (!outdated_.empty()) unstored_ = std::move(log.segments);
  return {std::move(model), std::move(checkpoint.offsets)};
}

void Archive::Store(Model& model, const Offsets& offsets) {
  for (const std::string& name : std::exchange(outdated_, {})) state_.Replace(name, "");
  const auto store = [this](std::uint64_t first, const Blob& blob) {
    state_.Replace(SegmentName(first), blob.Read(0, blob.size()).bytes);
  };
  for (const auto& blob : std::exchange(unstored_, {})) store(Segment(blob).first(), *blob);

  ModelState state = model.Checkpoint();
  const LogChanges changes = model.TakeLogChanges();
  for (const std::uint64_t first : changes.removed) state_.Replace(SegmentName(first), "");
  for (const auto& [first, blob] : changes.sealed) store(first, *blob);
  changes.replaces_tail ? state_.Replace(kTailName, changes.tail)
                        : state_.Append(kTailName, changes.tail);

  const Time now = Now();
  state_.Replace(kCheckpointName,
                 SealCheckpoint({std::move(state), offsets, now, LogPieces(state_.counts())}));
  share_.Replace(kShareName, SealCheckpoint({ModelShare::Of(model, plan_.shards), offsets, now}));

  board_.Update([this](v1::KafkaStatus& status) {
    status.set_state_bytes(status.state_bytes() + std::exchange(state_bytes_, 0));
    status.set_share_bytes(status.share_bytes() + std::exchange(share_bytes_, 0));
  });
}

}  // namespace efda::daemon
