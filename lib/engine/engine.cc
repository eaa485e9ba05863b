#include "engine/engine.h"

#include <algorithm>

#include <absl/strings/ascii.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace efda {
namespace {

Error NotFound(std::string_view name) {
  return {Cause::kNotFound, "no model {}; create it first", Quoted(name)};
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

  for (auto& [name, model] : models) models_.insert_or_assign(name, std::move(model));
}

void Engine::Create(std::string_view name, const Spec& spec) {
  Models models;
  models.emplace(name, Model(spec));
  Insert(std::move(models), /*replace=*/false);
}

Model& Engine::Existing(std::string_view name) {
  const auto entry = models_.find(name);
  if (entry == models_.end()) throw NotFound(name);
  return entry->second;
}

void Engine::Set(std::string_view name, const Settings& changes) {
  if (name != kDefaultModel || models_.contains(name)) return Existing(name).Set(changes);

  Model model{Spec()};
  model.Set(changes);
  Create(name, model.spec());
}

void Engine::Reset(std::string_view name) {
  Model& model = Existing(name);
  model = Model(model.spec());
}

void Engine::Delete(std::string_view name) {
  if (models_.erase(std::string(name)) == 0) throw NotFound(name);
}

Applied Engine::Apply(std::string_view name, const Batch& batch, Time now, const Sink& sink) {
  if (name == kDefaultModel && !models_.contains(name)) {
    unused_default_.Predict(batch, [](const Scored&) {});  // Throws for what Apply() would.
    Create(name, {});
  }
  return Existing(name).Apply(batch, now, sink);
}

Applied Engine::Predict(std::string_view name, const Batch& batch, const Sink& sink,
                        const Query& query) {
  const bool is_unused = name == kDefaultModel && !models_.contains(name);
  return (is_unused ? unused_default_ : Existing(name)).Predict(batch, sink, query);
}

const Model& Engine::Get(std::string_view name) const {
  const auto entry = models_.find(name);
  if (entry != models_.end()) return entry->second;
  if (name == kDefaultModel) return unused_default_;
  throw NotFound(name);
}

}  // namespace efda
