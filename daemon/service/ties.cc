#include "daemon/service/ties.h"

#include <algorithm>

namespace efda::daemon {

void Ties::Bundle::Append(Bundle other) {
  std::ranges::move(other.models, std::back_inserter(models));
  is_urgent |= other.is_urgent;
  changes.Append(std::move(other.changes));
  std::ranges::move(other.waiting, std::back_inserter(waiting));
}

Ties::Iterator Ties::Place(const std::string& model) {
  const auto [entry, is_new] = places_.try_emplace(model);
  if (is_new) entry->second = bundles_.insert(bundles_.end(), {.models = {model}});
  return entry->second;
}

void Ties::Tie(const std::string& model, const std::string& other) {
  auto kept = Place(model);
  auto joined = Place(other);
  if (kept == joined) return;
  if (kept->models.size() < joined->models.size()) std::swap(kept, joined);

  for (const std::string& name : joined->models) places_[name] = kept;
  kept->Append(std::move(*joined));
  bundles_.erase(joined);
}

std::vector<std::string> Ties::ModelsWith(const std::string& model) const {
  const auto entry = places_.find(model);
  return entry == places_.end() ? std::vector<std::string>() : entry->second->models;
}

Ties::Bundle Ties::Take(const std::string& model) {
  const auto entry = places_.find(model);
  if (entry == places_.end()) return {};

  Bundle bundle = std::move(*entry->second);
  bundles_.erase(entry->second);
  for (const std::string& name : bundle.models) places_.erase(name);
  return bundle;
}

}  // namespace efda::daemon
