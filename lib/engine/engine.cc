#include "engine/engine.h"

#include <algorithm>

#include <absl/strings/ascii.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/spelling.h"
#include "base/text.h"

namespace efda {
namespace {

Error NotFound(std::string_view name, const Engine::Models& models) {
  // A feed can send thousands of messages a second to a misspelt model, so many models get no hint.
  constexpr std::size_t kMostCompared = 64;

  Speller speller(name);
  if (models.size() <= kMostCompared) {
    for (const auto& [known, model] : models) speller.Consider(known);
  }
  return {Cause::kNotFound, "no model {}{}; create it first", Quoted(name), speller.Hint()};
}

void CheckShadow(std::string_view name, const Settings& settings) {
  const auto source = settings.find("shadow_of");
  if (source != settings.end() && !source->second.empty() && ModelName(source->second) == name) {
    throw Error(Cause::kInvalid, "a model cannot be its own shadow");
  }
}

}  // namespace

std::string_view ModelName(std::string_view given) {
  if (given.empty()) return kDefaultModel;

  const auto is_allowed = [](char c) {
    return absl::ascii_isalnum(static_cast<unsigned char>(c)) || c == '_' || c == '-' || c == '.';
  };
  if (given.size() > limits::kModelNameBytes || !std::ranges::all_of(given, is_allowed)) {
    throw Error(Cause::kInvalid, "a model's name is up to {} of A-Z a-z 0-9 _ - and ., got {}",
                limits::kModelNameBytes, Quoted(given));
  }
  return given;
}

void Engine::Insert(Models models, bool replace) {
  std::size_t count = models_.size();
  for (const auto& [name, model] : models) {
    if (!models_.contains(name)) {
      ++count;
    } else if (!replace) {
      throw Error(Cause::kAlreadyExists, "the model {} exists already", Quoted(name));
    }
  }
  if (count > limits::kModels) {
    throw Error(Cause::kLimit, "a daemon can have {} models", limits::kModels);
  }

  for (auto& [name, model] : models) {
    models_.insert_or_assign(name, std::move(model));
    NoteShadow(name);
  }
}

void Engine::Create(std::string_view name, const Spec& spec) {
  CheckShadow(name, spec.settings);
  Models models;
  models.emplace(name, Model(spec));
  Insert(std::move(models), /*replace=*/false);
}

Model& Engine::Existing(std::string_view name) {
  const auto entry = models_.find(name);
  if (entry == models_.end()) throw NotFound(name, models_);
  return entry->second;
}

void Engine::Change(std::string_view name, const std::function<void(Model&)>& change) {
  if (name != kDefaultModel || models_.contains(name)) return change(Existing(name));
  Models models;
  change(models.emplace(name, Model(Spec())).first->second);
  Insert(std::move(models), /*replace=*/false);
}

void Engine::Set(std::string_view name, const Settings& changes) {
  CheckShadow(name, changes);
  Change(name, [&changes](Model& model) { model.Set(changes); });
  NoteShadow(std::string(name));
}

void Engine::AddFeatures(std::string_view name, const std::vector<Spec::Declaration>& features) {
  Change(name, [&features](Model& model) { model.AddFeatures(features); });
}

Merged Engine::Merge(std::string_view name, Model other) {
  if (models_.contains(name)) return Existing(name).Merge(std::move(other));

  Spec spec = other.spec();
  spec.settings.erase("shadow_of");
  Models models;
  const Merged merged = models.emplace(name, Model(spec)).first->second.Merge(std::move(other));
  Insert(std::move(models), /*replace=*/false);
  return merged;
}

void Engine::Reset(std::string_view name) { Existing(name).Reset(); }

void Engine::Delete(std::string_view name) {
  if (models_.erase(std::string(name)) == 0) throw NotFound(name, models_);
  NoteShadow(std::string(name));
}

void Engine::NoteShadow(const std::string& name) {
  for (auto& [source, shadows] : shadows_) std::erase(shadows, name);
  std::erase_if(shadows_, [](const auto& entry) { return entry.second.empty(); });

  const auto entry = models_.find(name);
  if (entry == models_.end()) return;
  const std::string& source = entry->second.policy().shadow_of;
  if (!source.empty() && source != name) shadows_[source].push_back(name);
}

std::span<const std::string> Engine::ShadowsOf(std::string_view name) const {
  const auto entry = shadows_.find(name);
  if (entry == shadows_.end()) return {};
  return entry->second;
}

bool Engine::IsShadow(std::string_view name) const {
  std::ignore = Get(name);
  return std::ranges::any_of(
      shadows_, [name](const auto& entry) { return std::ranges::count(entry.second, name) > 0; });
}

// The unused default model refuses every retraction, and so stays unused.
Model& Engine::ModelFor(std::string_view name, const Batch& batch) {
  if (name == kDefaultModel && !models_.contains(name) && !batch.retracts) {
    unused_default_.Predict(batch, [](const Scored&) {});  // Throws for what Apply() would.
    Create(name, {});
  }
  return Get(name);
}

Applied Engine::Apply(std::string_view name, const Batch& batch, Time now, const Sink& sink,
                      Tape* tape) {
  return ModelFor(name, batch).Apply(batch, now, sink, tape);
}

Applied Engine::Predict(std::string_view name, const Batch& batch, const Sink& sink,
                        const Query& query) {
  return Get(name).Predict(batch, sink, query);
}

Model& Engine::Get(std::string_view name) {
  return name == kDefaultModel && !models_.contains(name) ? unused_default_ : Existing(name);
}

const Model& Engine::Get(std::string_view name) const {
  const auto entry = models_.find(name);
  if (entry != models_.end()) return entry->second;
  if (name == kDefaultModel) return unused_default_;
  throw NotFound(name, models_);
}

}  // namespace efda
