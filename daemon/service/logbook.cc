#include "daemon/service/logbook.h"

#include <absl/strings/numbers.h>

#include "base/error.h"
#include "base/text.h"
#include "efda/v1/stored.pb.h"
#include "wire/events.h"

namespace efda::daemon {
namespace {

constexpr std::string_view kModelPrefix = "model/";
constexpr std::string_view kPagePrefix = "memory/";

// A checkpoint holds the statistics, which are at least this share of a model's memory.
constexpr double kCheckpointShare = 0.25;

// The stored batches come to at most this many checkpoints, which bounds the time to restart.
constexpr std::size_t kLoggedCheckpoints = 2;

std::string ModelKey(std::string_view name) { return std::string(kModelPrefix).append(name); }

std::string PageKey(std::string_view name, std::uint64_t page) {
  return fmt::format("{}{}/{}", kPagePrefix, name, page);
}

Error UnknownKey(std::string_view key) { return {Cause::kInvalid, "unknown key {}", Quoted(key)}; }

std::uint64_t PageIn(std::string_view key) {
  std::uint64_t page = 0;
  if (!absl::SimpleAtoi(std::string(key.substr(key.rfind('/') + 1)), &page)) throw UnknownKey(key);
  return page;
}

std::size_t BytesOf(const ModelState& state) {
  return state.statistics.bytes() + state.monitor.bytes();
}

}  // namespace

void Logbook::NeedCheckpoint() {
  needs_checkpoint_ = true;
  batches_.clear();
  batch_bytes_ = 0;
}

void Logbook::StartAnew() {
  NeedCheckpoint();
  dead_pages_.merge(std::exchange(pages_, {}));
}

bool Logbook::WouldLog(const Model& model, const Batch& batch) const {
  if (needs_checkpoint_) return false;

  const std::size_t checkpoint =
      std::max(checkpoint_bytes_, static_cast<std::size_t>(kCheckpointShare * model.cost().bytes));
  const std::size_t bytes =
      batch.bytes() + batch.rows * model.classifier().classes() * sizeof(float);
  return bytes + batch_bytes_ <= checkpoint &&
         bytes + logged_bytes_ <= kLoggedCheckpoints * checkpoint;
}

void Logbook::Log(const Batch& batch, Time now, Tape tape) {
  v1::StoredBatch logged;
  wire::Encode(batch, *logged.mutable_events());
  logged.set_unix_nanoseconds(now.count());
  logged.set_served(std::move(tape.bytes));

  constexpr std::size_t kRecordBytes = 64;
  const std::size_t bytes = batches_.emplace_back(logged.SerializeAsString()).size() + kRecordBytes;
  batch_bytes_ += bytes;
  logged_bytes_ += bytes;
}

Applied Logbook::Apply(Model& model, const Batch& batch, Time now, const Sink& sink) {
  const bool logs = WouldLog(model, batch);
  Tape tape;
  Applied applied = model.Apply(batch, now, sink, logs ? &tape : nullptr);

  has_served_ = true;
  if (!applied.alarms.empty() || (applied.changed && !logs)) {
    NeedCheckpoint();
  } else if (applied.changed) {
    Log(batch, now, std::move(tape));
  }
  return applied;
}

// The pages go before the checkpoint, so that they are read before it.
void Logbook::Checkpoint(const std::string& name, Model& model, Commit& commit) {
  for (Page& page : model.TakePages()) {
    pages_.insert(page.number);
    if (page.clears && page.records.empty()) pages_.erase(page.number);
    commit.Add({PageKey(name, page.number), page.clears, std::move(page.records)});
  }

  ModelState state = model.Save();
  checkpoint_bytes_ = BytesOf(state);
  logged_bytes_ = 0;
  has_served_ = false;
  commit.AddCheckpoint(ModelKey(name), {name, std::move(state)});
}

void Logbook::TakeChanges(const std::string& name, Model* model, Commit& commit) {
  for (const std::uint64_t page : std::exchange(dead_pages_, {})) {
    commit.Add({.key = PageKey(name, page), .clears = true});
  }

  if (model == nullptr) {
    commit.Add({.key = ModelKey(name), .clears = true});
  } else if (needs_checkpoint_) {
    Checkpoint(name, *model, commit);
  } else {
    commit.Add({.key = ModelKey(name), .added = std::exchange(batches_, {})});
  }
  needs_checkpoint_ = false;
  batch_bytes_ = 0;
}

std::string Logbook::NameIn(std::string_view key) {
  if (key.starts_with(kModelPrefix)) return std::string(key.substr(kModelPrefix.size()));
  if (!key.starts_with(kPagePrefix)) throw UnknownKey(key);
  return std::string(key.substr(kPagePrefix.size(), key.rfind('/') - kPagePrefix.size()));
}

void Logbook::Replay(Model& model, std::string_view record) {
  v1::StoredBatch logged;
  if (!logged.ParseFromArray(record.data(), static_cast<int>(record.size()))) {
    throw Error(Cause::kInvalid, "a batch cannot be decoded");
  }
  Batch batch;
  wire::Decode(*logged.mutable_events(), batch);

  Tape tape{logged.served(), /*replays=*/true};
  model.Apply(batch, Time(logged.unix_nanoseconds()), [](const Scored&) {}, &tape);
  logged_bytes_ += record.size();
}

std::optional<Model> Logbook::Load(std::string_view key, std::string_view record, Model* model) {
  if (key.starts_with(kPagePrefix)) {
    pages_.insert(PageIn(key));
    loading_.Add(record);
    return std::nullopt;
  }
  if (model != nullptr) {
    Replay(*model, record);
    return std::nullopt;
  }

  ModelState state = wire::DecodeState(record).state;
  state.statistics.Trust();
  state.monitor.Trust();
  checkpoint_bytes_ = BytesOf(state);
  return Model(std::move(state), std::exchange(loading_, {}));
}

}  // namespace efda::daemon
