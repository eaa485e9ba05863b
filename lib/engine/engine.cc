#include "engine/engine.h"

#include <algorithm>

#include <absl/strings/ascii.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace efda {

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

void Engine::Create(std::string_view name, const Spec& spec) {
  if (!models_.try_emplace(std::string(name), spec).second) {
    throw Error(Cause::kAlreadyExists, "the model {} exists already", Quoted(name));
  }
}

void Engine::Delete(std::string_view name) {
  Get(name);
  models_.erase(std::string(name));
}

Model& Engine::Get(std::string_view name) {
  if (const auto entry = models_.find(name); entry != models_.end()) return entry->second;
  if (name == kDefaultModel) return models_.try_emplace(std::string(name), Spec()).first->second;
  throw Error(Cause::kNotFound, "no model {}; create it first", Quoted(name));
}

}  // namespace efda
