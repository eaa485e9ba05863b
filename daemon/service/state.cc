#include "daemon/service/state.h"

#include "base/error.h"
#include "base/text.h"
#include "wire/events.h"
#include "wire/models.h"

namespace efda::daemon {
namespace {

constexpr std::string_view kModelPrefix = "model/";

// A checkpoint holds the statistics, which are about this share of a model's memory.
constexpr double kCheckpointShare = 0.25;

// The stored batches come to at most this many checkpoints, which bounds the time to restart.
constexpr double kLoggedCheckpoints = 2;

std::string ModelKey(std::string_view name) { return std::string(kModelPrefix).append(name); }

}  // namespace

void Commit::Encode() {
  for (const auto& [name, state] : checkpoints) {
    changes.push_back({.key = ModelKey(name), .clears = true});
    changes.back().added.push_back(wire::EncodeState(name, state));
  }
  checkpoints.clear();
}

void State::NeedCheckpoint(std::string_view name) {
  unstored_.insert_or_assign(std::string(name), Unstored{.needs_checkpoint = true});
}

void State::StartAnew(std::string_view name) {
  NeedCheckpoint(name);
  clients.Detach(name);
}

void State::Log(const std::string& name, const Batch& batch) {
  Unstored& unstored = unstored_[name];
  if (unstored.needs_checkpoint) return;

  constexpr std::size_t kRecordBytes = 64;
  const std::size_t bytes = batch.bytes() + kRecordBytes;
  const auto to_write = static_cast<double>(unstored.bytes += bytes);
  const auto logged = static_cast<double>(logged_bytes_[name] += bytes);
  const double checkpoint = kCheckpointShare * engine_.Get(name).cost().bytes;
  if (to_write > checkpoint || logged > kLoggedCheckpoints * checkpoint)
    return NeedCheckpoint(name);

  v1::Events events;
  wire::Encode(batch, events);
  unstored.batches.push_back(events.SerializeAsString());
}

Applied State::Apply(std::string_view name, const Batch& batch, Time now, const Sink& sink) {
  const std::size_t models = engine_.models().size();
  Applied applied = engine_.Apply(name, batch, now, sink);

  if (engine_.models().size() != models) NeedCheckpoint(name);
  if (applied.learned > 0) Log(std::string(name), batch);
  return applied;
}

void State::Create(std::string_view name, const Spec& spec) {
  engine_.Create(name, spec);
  NeedCheckpoint(name);
}

void State::Insert(Engine::Models models, bool replace) {
  std::vector<std::string> names;
  for (const auto& [name, model] : models) names.push_back(name);
  engine_.Insert(std::move(models), replace);
  for (const std::string& name : names) StartAnew(name);
}

void State::Set(std::string_view name, const Settings& changes) {
  engine_.Set(name, changes);
  NeedCheckpoint(name);
}

void State::Reset(std::string_view name) {
  engine_.Reset(name);
  StartAnew(name);
}

void State::Delete(std::string_view name) {
  engine_.Delete(name);
  StartAnew(name);
}

void State::Load(std::string_view key, std::string_view record) {
  if (publishers.Load(key, record) || clients.Load(key, record)) return;
  if (!key.starts_with(kModelPrefix)) throw Error(Cause::kInvalid, "unknown key {}", Quoted(key));

  const std::string name(key.substr(kModelPrefix.size()));
  if (!engine_.models().contains(name)) {
    Engine::Models models;
    ModelState state = wire::DecodeState(record).state;
    state.statistics.Trust();
    models.emplace(name, std::move(state));
    return engine_.Insert(std::move(models), /*replace=*/false);
  }

  v1::Events events;
  Batch batch;
  if (!events.ParseFromArray(record.data(), static_cast<int>(record.size()))) {
    throw Error(Cause::kInvalid, "a batch cannot be decoded");
  }
  wire::Decode(events, batch);
  engine_.Apply(name, batch, Time(), nullptr);
  logged_bytes_[name] += record.size();
}

bool State::has_changes() const {
  return !unstored_.empty() || publishers.has_changes() || clients.has_changes();
}

Commit State::TakeChanges() {
  Commit commit;
  for (auto& [name, unstored] : std::exchange(unstored_, {})) {
    if (!unstored.needs_checkpoint) {
      commit.changes.push_back({.key = ModelKey(name), .added = std::move(unstored.batches)});
      continue;
    }

    logged_bytes_.erase(name);
    if (engine_.models().contains(name)) {
      commit.checkpoints.emplace(name, engine_.Get(name).Save());
    } else {
      commit.changes.push_back({.key = ModelKey(name), .clears = true});
    }
  }

  publishers.TakeChanges(commit.changes);
  clients.TakeChanges(commit.changes);
  return commit;
}

void State::StoreAgain(std::string_view key) {
  if (key.starts_with(kModelPrefix)) NeedCheckpoint(key.substr(kModelPrefix.size()));
  publishers.StoreAgain(key);
  clients.StoreAgain(key);
}

void State::CheckpointAll() {
  for (const auto& [name, bytes] : logged_bytes_) NeedCheckpoint(name);
}

}  // namespace efda::daemon
