#include "daemon/service/ledger.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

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
  if (entry != index_.end()) return *entry->second.producer;

  v1::Producer unknown;
  unknown.set_name(name);
  return unknown;
}

std::uint64_t Ledger::AppliedBefore(const v1::Origin& origin) const {
  Check(origin);
  const std::uint64_t expected = Find(origin.producer()).sequence();
  if (origin.sequence() <= expected) return expected - origin.sequence();
  throw Error(Cause::kOutOfOrder, "the producer {} is at sequence number {}, and sent {}",
              Quoted(origin.producer()), expected, origin.sequence());
}

// Only what was stored needs deleting, which bounds the changes while storage is failing.
void Ledger::ForgetOldest() {
  const auto oldest = index_.extract(producers_.back().name());
  if (const auto& model = oldest.mapped().changed_with) changed_[*model].erase(oldest.key());
  if (oldest.mapped().is_stored) forgotten_.push_back(oldest.key());
  producers_.pop_back();
}

Ledger::Entry& Ledger::MakeLatest(const std::string& name) {
  if (const auto entry = index_.find(name); entry != index_.end()) {
    producers_.splice(producers_.begin(), producers_, entry->second.producer);
    return entry->second;
  }

  if (producers_.size() == limits::kProducers) ForgetOldest();
  producers_.emplace_front().set_name(name);
  return index_[name] = {producers_.begin()};
}

void Ledger::NoteChange(Entry& entry, const std::string& model) {
  if (!entry.changed_with) {
    entry.changed_with = model;
    changed_[model].insert(entry.producer->name());
    ties_.Add(model);
  } else if (*entry.changed_with != model) {
    ties_.Tie(*entry.changed_with, model);
  }
}

v1::Producer& Ledger::Update(const std::string& name, const std::string& model) {
  Entry& entry = MakeLatest(name);
  NoteChange(entry, model);
  return *entry.producer;
}

void Ledger::Tie(const std::string& name, const std::string& model) {
  const auto entry = index_.find(name);
  if (entry != index_.end() && entry->second.changed_with) NoteChange(entry->second, model);
}

void Ledger::Detach(const std::string& model) {
  for (v1::Producer& producer : producers_) {
    if (producer.model() != model) continue;
    producer.clear_model();
    NoteChange(index_.at(producer.name()), model);
  }
}

void Ledger::TakeChanges(const std::string& model, std::vector<store::Change>& changes) {
  for (const std::string& name : std::exchange(forgotten_, {})) {
    changes.push_back({.key = prefix_ + name, .clears = true});
  }

  const auto names = changed_.extract(model);
  if (names.empty()) return;
  for (const std::string& name : names.mapped()) {
    Entry& entry = index_.at(name);
    entry.changed_with.reset();
    entry.is_stored = true;
    changes.push_back({prefix_ + name, /*clears=*/true, {entry.producer->SerializeAsString()}});
  }
}

bool Ledger::Load(std::string_view key, std::string_view record) {
  if (!key.starts_with(prefix_)) return false;

  Entry& entry = MakeLatest(std::string(key.substr(prefix_.size())));
  if (!entry.producer->ParseFromString(std::string(record))) {
    throw Error(Cause::kInvalid, "a producer cannot be decoded");
  }
  entry.is_stored = true;
  return true;
}

}  // namespace efda::daemon
