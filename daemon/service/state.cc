#include "daemon/service/state.h"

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

std::pair<std::string, std::uint64_t> PageOf(std::string_view key) {
  const std::size_t slash = key.rfind('/');
  std::uint64_t page = 0;
  if (!absl::SimpleAtoi(std::string(key.substr(slash + 1)), &page)) {
    throw Error(Cause::kInvalid, "unknown key {}", Quoted(key));
  }
  return {std::string(key.substr(kPagePrefix.size(), slash - kPagePrefix.size())), page};
}

std::size_t BytesOf(const ModelState& state) {
  return state.statistics.bytes() + state.monitor.bytes();
}

}  // namespace

void Commit::Encode() {
  for (const wire::NamedState& model : checkpoints) {
    changes.push_back({.key = ModelKey(model.name), .clears = true});
    changes.back().added.push_back(wire::EncodeState(model));
  }
  checkpoints.clear();
}

void State::ReserveForGroup(const std::string& name, const Spec& spec) {
  if (engine_.models().contains(name)) {
    throw Error(Cause::kAlreadyExists,
                "the state directory has a model {} of its own; give the Kafka group's another "
                "name, or delete that one first",
                name);
  }
  engine_.Create(name, spec);
  group_model_ = name;
}

void State::Mirror(Model model) {
  engine_.Existing(group_model_) = std::move(model);
  is_mirrored_ = true;
}

void State::CheckIsLocal(std::string_view name) const {
  if (name != group_model_) return;
  throw Error(Cause::kForbidden,
              "the model {} belongs to a Kafka group: only its topic of events and the "
              "configuration change it",
              name);
}

Applied State::Predict(std::string_view name, const Batch& batch, const Sink& sink,
                       const Query& query) {
  if (name == group_model_ && !is_mirrored_) {
    throw Error(Cause::kUnavailable, "the model {} has not been read from Kafka yet", name);
  }
  return engine_.Predict(name, batch, sink, query);
}

void State::NeedCheckpoint(std::string_view name) {
  unstored_.insert_or_assign(std::string(name), Unstored{.needs_checkpoint = true});
}

void State::StartAnew(std::string_view name) {
  NeedCheckpoint(name);
  clients.Detach(name);
  Stored& stored = stored_[std::string(name)];
  stored.dead_pages.merge(std::exchange(stored.pages, {}));
}

bool State::WouldLog(const std::string& name, const Batch& batch) {
  const auto unstored = unstored_.find(name);
  const bool has_unstored = unstored != unstored_.end();
  if ((has_unstored && unstored->second.needs_checkpoint) || !engine_.models().contains(name))
    return false;

  const Model& model = engine_.Get(name);
  const Stored& stored = stored_[name];
  const std::size_t checkpoint = std::max(
      stored.checkpoint_bytes, static_cast<std::size_t>(kCheckpointShare * model.cost().bytes));
  const std::size_t bytes =
      batch.bytes() + batch.rows * model.classifier().classes() * sizeof(float);
  return bytes + (has_unstored ? unstored->second.bytes : 0) <= checkpoint &&
         bytes + stored.logged_bytes <= kLoggedCheckpoints * checkpoint;
}

void State::Log(const std::string& name, const Batch& batch, Time now, Tape tape) {
  v1::StoredBatch logged;
  wire::Encode(batch, *logged.mutable_events());
  logged.set_unix_nanoseconds(now.count());
  logged.set_served(std::move(tape.bytes));

  constexpr std::size_t kRecordBytes = 64;
  Unstored& unstored = unstored_[name];
  const std::size_t bytes =
      unstored.batches.emplace_back(logged.SerializeAsString()).size() + kRecordBytes;
  unstored.bytes += bytes;
  stored_[name].logged_bytes += bytes;
}

Applied State::Apply(std::string_view name, const Batch& batch, Time now, const Sink& sink) {
  CheckIsLocal(name);
  const std::string key(name);
  const std::size_t models = engine_.models().size();
  const bool logs = WouldLog(key, batch);

  Tape tape;
  Applied applied = engine_.Apply(name, batch, now, sink, logs ? &tape : nullptr);
  if (!engine_.models().contains(name)) return applied;

  stored_[key].has_served = true;
  if (engine_.models().size() != models || !applied.alarms.empty() || (applied.changed && !logs)) {
    NeedCheckpoint(name);
  } else if (applied.changed) {
    Log(key, batch, now, std::move(tape));
  }
  return applied;
}

void State::Create(std::string_view name, const Spec& spec) {
  engine_.Create(name, spec);
  NeedCheckpoint(name);
}

void State::Insert(Engine::Models models, bool replace) {
  for (const auto& [name, model] : models) CheckIsLocal(name);
  std::map<std::string, std::vector<std::uint64_t>> pages;
  for (const auto& [name, model] : models) pages[name] = model.memory().PageNumbers();
  engine_.Insert(std::move(models), replace);

  for (const auto& [name, numbers] : pages) {
    StartAnew(name);
    for (const std::uint64_t number : numbers) engine_.Existing(name).Rewrite(number);
  }
}

void State::Set(std::string_view name, const Settings& changes) {
  CheckIsLocal(name);
  engine_.Set(name, changes);
  engine_.Existing(name).Expire(Now());
  NeedCheckpoint(name);
}

void State::Reset(std::string_view name) {
  CheckIsLocal(name);
  engine_.Reset(name);
  StartAnew(name);
}

void State::Delete(std::string_view name) {
  CheckIsLocal(name);
  engine_.Delete(name);
  StartAnew(name);
}

void State::AddFeatures(std::string_view name, const std::vector<Spec::Declaration>& features) {
  CheckIsLocal(name);
  engine_.AddFeatures(name, features);
  NeedCheckpoint(name);
}

bool State::ChangeClasses(std::string_view name, const ClassChanges& changes) {
  CheckIsLocal(name);
  const bool is_exact = engine_.Existing(name).ChangeClasses(changes);
  NeedCheckpoint(name);
  return is_exact;
}

Merged State::Merge(std::string_view name, Model other) {
  CheckIsLocal(name);
  const Merged merged = engine_.Merge(name, std::move(other));
  NeedCheckpoint(name);
  return merged;
}

void State::Expire(Time now) {
  for (const auto& [name, model] : engine_.models()) {
    if (engine_.Existing(name).Expire(now)) NeedCheckpoint(name);
  }
}

void State::Replay(const std::string& name, std::string_view record) {
  v1::StoredBatch logged;
  if (!logged.ParseFromArray(record.data(), static_cast<int>(record.size()))) {
    throw Error(Cause::kInvalid, "a batch cannot be decoded");
  }
  Batch batch;
  wire::Decode(*logged.mutable_events(), batch);

  Tape tape{logged.served(), /*replays=*/true};
  engine_.Apply(name, batch, Time(logged.unix_nanoseconds()), [](const Scored&) {}, &tape);
  stored_[name].logged_bytes += record.size();
}

void State::Load(std::string_view key, std::string_view record) {
  if (publishers.Load(key, record) || clients.Load(key, record)) return;
  if (key.starts_with(kPagePrefix)) {
    const auto [name, page] = PageOf(key);
    stored_[name].pages.insert(page);
    return loading_[name].Add(record);
  }
  if (!key.starts_with(kModelPrefix)) throw Error(Cause::kInvalid, "unknown key {}", Quoted(key));

  const std::string name(key.substr(kModelPrefix.size()));
  if (engine_.models().contains(name)) return Replay(name, record);

  ModelState state = wire::DecodeState(record).state;
  state.statistics.Trust();
  state.monitor.Trust();
  stored_[name].checkpoint_bytes = BytesOf(state);

  Engine::Models models;
  models.emplace(name, Model(std::move(state), std::move(loading_[name])));
  loading_.erase(name);
  engine_.Insert(std::move(models), /*replace=*/false);
}

bool State::has_changes() const {
  return !unstored_.empty() || publishers.has_changes() || clients.has_changes();
}

// The pages go before the checkpoint, so that they are read before it.
void State::Checkpoint(const std::string& name, Commit& commit) {
  Stored& stored = stored_[name];
  for (const std::uint64_t page : stored.dead_pages) {
    commit.changes.push_back({.key = PageKey(name, page), .clears = true});
  }
  if (!engine_.models().contains(name)) {
    commit.changes.push_back({.key = ModelKey(name), .clears = true});
    stored_.erase(name);
    return;
  }

  Model& model = engine_.Existing(name);
  for (Page& page : model.TakePages()) {
    stored.pages.insert(page.number);
    if (page.clears && page.records.empty()) stored.pages.erase(page.number);
    commit.changes.push_back({PageKey(name, page.number), page.clears, std::move(page.records)});
  }
  commit.checkpoints.push_back({name, model.Save()});
  stored = {.checkpoint_bytes = BytesOf(commit.checkpoints.back().state),
            .pages = std::move(stored.pages)};
}

Commit State::TakeChanges() {
  Commit commit;
  for (auto& [name, unstored] : std::exchange(unstored_, {})) {
    if (unstored.needs_checkpoint) {
      Checkpoint(name, commit);
    } else {
      commit.changes.push_back({.key = ModelKey(name), .added = std::move(unstored.batches)});
    }
  }
  publishers.TakeChanges(commit.changes);
  clients.TakeChanges(commit.changes);
  return commit;
}

void State::StoreAgain(std::string_view key) {
  if (key.starts_with(kModelPrefix)) NeedCheckpoint(key.substr(kModelPrefix.size()));
  if (key.starts_with(kPagePrefix)) {
    const auto [name, page] = PageOf(key);
    stored_[name].dead_pages.insert(page);
    if (engine_.models().contains(name)) engine_.Existing(name).Rewrite(page);
  }
  publishers.StoreAgain(key);
  clients.StoreAgain(key);
}

void State::CheckpointAll() {
  for (const auto& [name, stored] : stored_) {
    if (stored.logged_bytes > 0 || stored.has_served) NeedCheckpoint(name);
  }
}

}  // namespace efda::daemon
