#include "daemon/service/ledger.h"

#include "base/error.h"
#include "base/limits.h"

namespace efda::daemon {

void Ledger::Check(const v1::Origin& origin) {
  if (origin.producer().empty() || origin.producer().size() > limits::kProducerNameBytes) {
    throw Error(Cause::kMalformed, "an origin needs a producer's name of 1 to {} bytes",
                limits::kProducerNameBytes);
  }
  if (origin.sequence() >> 62 != 0) {
    throw Error(Cause::kMalformed, "a sequence number must be below 2^62");
  }
}

v1::Producer Ledger::Find(const std::string& name) const {
  const auto entry = index_.find(name);
  if (entry != index_.end()) return *entry->second;

  v1::Producer unknown;
  unknown.set_name(name);
  return unknown;
}

v1::Producer& Ledger::Update(const std::string& name) {
  if (front_is_changed_ && producers_.front().name() == name) return producers_.front();

  const auto [entry, is_new] = index_.try_emplace(name);
  if (is_new) {
    producers_.emplace_front().set_name(name);
    entry->second = producers_.begin();
  } else {
    producers_.splice(producers_.begin(), producers_, entry->second);
  }
  changed_.insert(name);
  front_is_changed_ = true;

  if (producers_.size() > limits::kProducers) {
    // Only what was stored needs deleting, which bounds the changes while storage is failing.
    const std::string& oldest = producers_.back().name();
    if (stored_.contains(oldest)) {
      changed_.insert(oldest);
    } else {
      changed_.erase(oldest);
    }
    index_.erase(oldest);
    producers_.pop_back();
  }
  return producers_.front();
}

void Ledger::Detach(std::string_view model) {
  for (v1::Producer& producer : producers_) {
    if (producer.model() != model) continue;
    producer.clear_model();
    changed_.insert(producer.name());
  }
}

void Ledger::TakeChanges(std::vector<store::Change>& changes) {
  for (const std::string& name : changed_) {
    store::Change change{.key = prefix_ + name, .clears = true};
    if (const auto entry = index_.find(name); entry != index_.end()) {
      change.added.push_back(entry->second->SerializeAsString());
      stored_.insert(name);
    } else {
      stored_.erase(name);
    }
    changes.push_back(std::move(change));
  }
  changed_.clear();
  front_is_changed_ = false;
}

bool Ledger::Load(std::string_view key, std::string_view record) {
  if (!key.starts_with(prefix_)) return false;

  const std::string name(key.substr(prefix_.size()));
  if (!Update(name).ParseFromString(std::string(record))) {
    throw Error(Cause::kInvalid, "a producer cannot be decoded");
  }
  stored_.insert(name);
  changed_.erase(name);
  front_is_changed_ = false;
  return true;
}

void Ledger::StoreAgain(std::string_view key) {
  if (key.starts_with(prefix_)) changed_.emplace(key.substr(prefix_.size()));
}

}  // namespace efda::daemon
