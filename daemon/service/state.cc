#include "daemon/service/state.h"

#include "base/error.h"
#include "wire/models.h"

namespace efda::daemon {

Claims State::ClaimsOf(const std::string& name) const {
  const std::span<const std::string> shadows = engine_.ShadowsOf(name);
  Claims claims{name};
  claims.insert(claims.end(), shadows.begin(), shadows.end());
  return claims;
}

Model* State::Find(const std::string& name) {
  return engine_.models().contains(name) ? &engine_.Existing(name) : nullptr;
}

void State::Summarise(const std::string& name) {
  if (const Model* model = Find(name)) {
    summaries_[name] = wire::Summarise(name, *model, /*with_features=*/false);
  } else {
    summaries_.erase(name);
  }
}

void State::ReserveForGroup(const std::string& name, const Spec& spec) {
  if (engine_.models().contains(name)) {
    throw Error(Cause::kAlreadyExists,
                "the state directory has a model {} of its own; give the Kafka group's another "
                "name, or delete that one first",
                name);
  }
  engine_.Create(name, spec);
  Summarise(name);
  group_model_ = name;
}

void State::Mirror(Model model) {
  engine_.Existing(group_model_) = std::move(model);
  Summarise(group_model_);
  is_mirrored_ = true;
}

void State::CheckIsLocal(const std::string& name) const {
  if (name != group_model_) return;
  throw Error(Cause::kForbidden,
              "the model {} belongs to a Kafka group: only its topic of events and the "
              "configuration change it",
              name);
}

Applied State::Predict(const std::string& name, const Batch& batch, const Sink& sink,
                       const Query& query) {
  if (name == group_model_ && !is_mirrored_) {
    throw Error(Cause::kUnavailable, "the model {} has not been read from Kafka yet", name);
  }
  Model& model = engine_.Get(name);
  Applied applied;
  loop_.Aside([&] { applied = model.Predict(batch, sink, query); });
  return applied;
}

// A producer's count is stored with the model that it sent to, and covers its shadows too.
void State::NoteChange(const std::string& name) {
  const Model* model = Find(name);
  const bool is_shadow = model != nullptr && !model->policy().shadow_of.empty();
  ties.Tie(name, is_shadow ? model->policy().shadow_of : name);
}

void State::NeedCheckpoint(const std::string& name) {
  logbooks_[name].NeedCheckpoint();
  Summarise(name);
  NoteChange(name);
}

void State::StartAnew(const std::string& name) {
  NeedCheckpoint(name);
  logbooks_[name].StartAnew();
  clients.Detach(name);
}

Applied State::Apply(const std::string& name, const Batch& batch, Time now, const Sink& sink) {
  CheckIsLocal(name);
  Model& model = engine_.ModelFor(name, batch);
  if (!summaries_.contains(name)) {
    if (Find(name) == nullptr) return model.Apply(batch, now, sink);  // It refuses every row.
    NeedCheckpoint(name);
  }

  Logbook& logbook = logbooks_[name];
  Applied applied;
  loop_.Aside([&] { applied = logbook.Apply(model, batch, now, sink); });
  wire::Recount(model, summaries_[name]);
  if (logbook.has_changes()) NoteChange(name);
  return applied;
}

void State::Create(const std::string& name, const Spec& spec) {
  engine_.Create(name, spec);
  NeedCheckpoint(name);
}

void State::Insert(Engine::Models models, bool replace) {
  std::vector<std::string> names;
  for (auto& [name, model] : models) {
    CheckIsLocal(name);
    for (const std::uint64_t page : model.memory().PageNumbers()) model.Rewrite(page);
    names.push_back(name);
  }
  engine_.Insert(std::move(models), replace);

  for (const std::string& name : names) StartAnew(name);
}

void State::Set(const std::string& name, const Settings& changes) {
  CheckIsLocal(name);
  engine_.Set(name, changes);
  Model& model = engine_.Existing(name);
  loop_.Aside([&] { model.Expire(Now()); });
  NeedCheckpoint(name);
}

void State::Reset(const std::string& name) {
  CheckIsLocal(name);
  Model& model = engine_.Existing(name);
  loop_.Aside([&] { model.Reset(); });
  StartAnew(name);
}

void State::Delete(const std::string& name) {
  CheckIsLocal(name);
  std::optional<Model> gone = std::move(engine_.Existing(name));
  engine_.Delete(name);
  StartAnew(name);
  loop_.Aside([&] { gone.reset(); });
}

void State::AddFeatures(const std::string& name, const std::vector<Spec::Declaration>& features) {
  CheckIsLocal(name);
  if (Model* model = Find(name)) {
    loop_.Aside([&] { model->AddFeatures(features); });
  } else {
    engine_.AddFeatures(name, features);
  }
  NeedCheckpoint(name);
}

bool State::ChangeClasses(const std::string& name, const ClassChanges& changes) {
  CheckIsLocal(name);
  Model& model = engine_.Existing(name);
  bool is_exact = false;
  loop_.Aside([&] { is_exact = model.ChangeClasses(changes); });
  NeedCheckpoint(name);
  return is_exact;
}

Merged State::Merge(const std::string& name, Model other) {
  CheckIsLocal(name);
  Merged merged;
  if (Model* model = Find(name)) {
    loop_.Aside([&] { merged = model->Merge(std::move(other)); });
  } else {
    merged = engine_.Merge(name, std::move(other));
  }
  NeedCheckpoint(name);
  return merged;
}

void State::Expire(const std::string& name, Time now) {
  Model* model = Find(name);
  bool has_forgotten = false;
  if (model != nullptr) loop_.Aside([&] { has_forgotten = model->Expire(now); });
  if (has_forgotten) NeedCheckpoint(name);
}

void State::Load(std::string_view key, std::string_view record) {
  if (publishers.Load(key, record) || clients.Load(key, record)) return;

  const std::string name = Logbook::NameIn(key);
  if (std::optional<Model> model = logbooks_[name].Load(key, record, Find(name))) {
    Engine::Models models;
    models.emplace(name, std::move(*model));
    engine_.Insert(std::move(models), /*replace=*/false);
  }
  Summarise(name);
}

Commit State::CopyChanges(const std::vector<std::string>& models) {
  Commit commit;
  for (const std::string& name : models) {
    const auto entry = logbooks_.find(name);
    if (entry == logbooks_.end() || !entry->second.has_changes()) continue;

    Model* model = Find(name);
    loop_.Aside([&] { entry->second.TakeChanges(name, model, commit); });
    if (model == nullptr) logbooks_.erase(entry);
  }
  return commit;
}

Commit State::TakeCounts(const std::vector<std::string>& models) {
  std::vector<store::Change> counts;
  for (const std::string& name : models) {
    publishers.TakeChanges(name, counts);
    clients.TakeChanges(name, counts);
  }
  Commit commit;
  for (store::Change& count : counts) commit.Add(std::move(count));
  return commit;
}

void State::CheckpointAll() {
  for (const auto& [name, logbook] : logbooks_) {
    if (logbook.is_past_checkpoint()) NeedCheckpoint(name);
  }
}

}  // namespace efda::daemon
