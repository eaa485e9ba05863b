#include "daemon/core/registry.h"

#include <utility>

#include "base/spelling.h"
#include "base/text.h"
#include "daemon/core/host.h"

namespace efda::daemon {
namespace {

Error Exists(std::string_view name) {
  return {Cause::kAlreadyExists, "the model {} exists already", Quoted(name)};
}

// With a sign of -1 it takes the view out.
void Count(const v1::ModelView& view, int sign, v1::Status::Resources& totals) {
  const v1::MemorySummary& log = view.summary().remembered();
  const auto one = static_cast<std::uint64_t>(sign);
  totals.set_models(totals.models() + static_cast<std::uint32_t>(sign));
  if (!view.summary().unloaded()) {
    totals.set_loaded_models(totals.loaded_models() + static_cast<std::uint32_t>(sign));
  }
  totals.set_log_bytes(totals.log_bytes() + one * log.bytes());
  totals.set_pending(totals.pending() + one * log.pending());
  totals.set_evicted_pending(totals.evicted_pending() + one * log.evicted_pending());
}

}  // namespace

std::shared_ptr<Host> Registry::Named(const std::string& name) {
  if (hosts_.size() >= hosts_to_sweep_at_) {
    absl::erase_if(hosts_, [](const auto& entry) { return entry.second.expired(); });
    hosts_to_sweep_at_ = 2 * hosts_.size() + 64;
  }

  std::weak_ptr<Host>& entry = hosts_[name];
  std::shared_ptr<Host> host = entry.lock();
  if (!host) entry = host = std::make_shared<Host>(service_, name);
  return host;
}

std::shared_ptr<Host> Registry::HostNamed(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  return Named(name);
}

std::shared_ptr<Host> Registry::HostOf(const std::string& model) {
  const std::scoped_lock lock(mutex_);
  const auto entry = models_.find(model);
  return entry != models_.end() ? entry->second.host : Named(model);
}

Registry::Entry* Registry::Current(const HostedModel& model) {
  const auto entry = models_.find(model.name());
  return entry != models_.end() && entry->second.id == model.id() ? &entry->second : nullptr;
}

void Registry::CheckRoom(std::size_t added) const {
  if (models_.size() + added <= limits::kModels) return;
  throw Error(Cause::kLimit, "a daemon can have {} models", limits::kModels);
}

void Registry::SetView(const std::string& name, Entry& entry, SharedView view) {
  if (const SharedView& old = entry.view) {
    Count(*old, -1, totals_);
    if (!old->shadow_of().empty()) shadows_.erase({old->shadow_of(), name});
  }
  entry.view = std::move(view);
  if (const SharedView& now = entry.view) {
    Count(*now, 1, totals_);
    if (!now->shadow_of().empty() && now->shadow_of() != name)
      shadows_.emplace(now->shadow_of(), name);
  }
}

void Registry::Insert(std::vector<std::unique_ptr<HostedModel>>& models, bool replaces,
                      const Commit& commit) {
  const std::scoped_lock lock(mutex_);
  std::vector<std::uint64_t> replaced;
  for (const auto& model : models) {
    const auto entry = models_.find(model->name());
    if (entry == models_.end()) continue;
    if (entry->second.id == 0) throw BelongsToGroup(model->name());
    if (!replaces) throw Exists(model->name());
    replaced.push_back(entry->second.id);
  }
  CheckRoom(models.size() - replaced.size());
  commit(replaced);

  for (auto& model : std::exchange(models, {})) {
    Entry& entry = models_[model->name()];
    if (entry.host) entry.host->Disown(entry.id);
    entry.id = model->id();
    entry.host = Named(model->source());
    SetView(model->name(), entry, model->view());
    entry.host->Adopt(std::move(model));
  }
}

void Registry::Add(const HostedModel& model, const std::shared_ptr<Host>& host) {
  const std::scoped_lock lock(mutex_);
  if (models_.contains(model.name())) throw Exists(model.name());
  CheckRoom(1);
  SetView(model.name(), models_[model.name()] = {model.id(), host}, model.view());
}

void Registry::Publish(const HostedModel& model) {
  const std::scoped_lock lock(mutex_);
  if (Entry* entry = Current(model)) SetView(model.name(), *entry, model.view());
}

void Registry::Remove(const HostedModel& model) {
  const std::scoped_lock lock(mutex_);
  if (Entry* entry = Current(model)) {
    SetView(model.name(), *entry, nullptr);
    models_.erase(model.name());
  }
}

void Registry::Swap(const HostedModel& first, const HostedModel& second) {
  const std::scoped_lock lock(mutex_);
  Entry* const one = Current(first);
  Entry* const other = Current(second);
  if (one == nullptr || other == nullptr)
    throw Error(Cause::kNotFound, "a model has just been replaced");
  std::swap(one->id, other->id);
}

void Registry::Move(std::unique_ptr<HostedModel>& model) {
  const std::scoped_lock lock(mutex_);
  if (Entry* entry = Current(*model)) {
    entry->host = Named(model->source());
    entry->host->Adopt(std::move(model));
  }
}

SharedView Registry::Find(const std::string& model) const {
  const std::scoped_lock lock(mutex_);
  const auto entry = models_.find(model);
  return entry == models_.end() ? nullptr : entry->second.view;
}

// A feed can send thousands of messages a second to a misspelt model, so many models get no hint.
Error Registry::NotFound(const std::string& model) const {
  constexpr std::size_t kMostCompared = 64;
  const std::scoped_lock lock(mutex_);
  Speller speller(model);
  if (models_.size() <= kMostCompared) {
    for (const auto& [known, entry] : models_) speller.Consider(known);
  }
  return {Cause::kNotFound, "no model {}{}; create it first", Quoted(model), speller.Hint()};
}

std::vector<SharedView> Registry::List(const std::string& prefix, const std::string& after,
                                       std::size_t most) const {
  const std::scoped_lock lock(mutex_);
  std::vector<SharedView> found;
  for (auto entry = after < prefix ? models_.lower_bound(prefix) : models_.upper_bound(after);
       entry != models_.end() && entry->first.starts_with(prefix) && found.size() < most; ++entry) {
    found.push_back(entry->second.view);
  }
  return found;
}

std::vector<std::string> Registry::ShadowsOf(const std::string& model) const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> names;
  for (auto entry = shadows_.lower_bound({model, ""});
       entry != shadows_.end() && entry->first == model; ++entry) {
    names.push_back(entry->second);
  }
  return names;
}

v1::Status::Resources Registry::Totals() const {
  const std::scoped_lock lock(mutex_);
  return totals_;
}

std::vector<std::shared_ptr<Host>> Registry::Hosts() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::shared_ptr<Host>> hosts;
  for (const auto& [name, entry] : hosts_) {
    if (std::shared_ptr<Host> host = entry.lock()) hosts.push_back(std::move(host));
  }
  return hosts;
}

}  // namespace efda::daemon
