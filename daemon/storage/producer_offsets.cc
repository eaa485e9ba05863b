#include "daemon/storage/producer_offsets.h"

#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace efda::daemon {
namespace {

v1::Producer At(v1::Producer publisher, const PublisherOffsets::Position& position) {
  publisher.set_sequence(position.sequence);
  publisher.set_missed(position.missed);
  return publisher;
}

}  // namespace

void CheckOrigin(const v1::Origin& origin) {
  if (origin.producer().empty() || origin.producer().size() > limits::kProducerNameBytes) {
    throw Error(Cause::kMalformed, "an origin needs a producer's name of 1 to {} bytes",
                limits::kProducerNameBytes);
  }
  if (origin.sequence() >> 62 != 0) {
    throw Error(Cause::kMalformed, "a sequence number must be below 2^62");
  }
}

bool ProducerOffsets::Load(std::string_view key, std::string_view record) {
  if (!key.starts_with(prefix_)) return false;

  const std::string name(key.substr(prefix_.size()));
  if (!MakeLatest(name).ParseFromString(std::string(record))) {
    throw Error(Cause::kInvalid, "a producer cannot be decoded");
  }
  index_[name].is_stored = true;
  return true;
}

v1::Producer ProducerOffsets::Get(const std::string& name) const {
  if (const auto entry = index_.find(name); entry != index_.end()) return *entry->second.producer;

  v1::Producer unknown;
  unknown.set_name(name);
  return unknown;
}

// Only what was stored needs deleting, which bounds the changes while storage is failing.
v1::Producer& ProducerOffsets::MakeLatest(const std::string& name) {
  if (const auto entry = index_.find(name); entry != index_.end()) {
    producers_.splice(producers_.begin(), producers_, entry->second.producer);
    return producers_.front();
  }

  if (producers_.size() == limits::kProducers) {
    const auto oldest = index_.extract(producers_.back().name());
    if (oldest.mapped().is_stored) forgotten_.push_back(oldest.key());
    producers_.pop_back();
  }
  producers_.emplace_front().set_name(name);
  index_[name] = {producers_.begin()};
  return producers_.front();
}

void ProducerOffsets::Store(const v1::Producer& producer, WriteBatch& batch) {
  for (const std::string& name : std::exchange(forgotten_, {})) {
    batch.changes.push_back({.key = prefix_ + name, .clears = true});
  }

  const auto entry = index_.find(producer.name());
  if (entry == index_.end()) return;
  entry->second.is_stored = true;
  batch.changes.push_back(
      {prefix_ + producer.name(), /*clears=*/true, {producer.SerializeAsString()}});
}

v1::Producer ClientOffsets::Find(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  return Get(name);
}

std::uint64_t ClientOffsets::AppliedBefore(const v1::Origin& origin) const {
  CheckOrigin(origin);
  const std::uint64_t expected = Find(origin.producer()).sequence();
  if (origin.sequence() <= expected) return expected - origin.sequence();
  throw Error(Cause::kOutOfOrder, "the producer {} is at sequence number {}, and sent {}",
              Quoted(origin.producer()), expected, origin.sequence());
}

std::optional<std::string> ClientOffsets::Pin(const std::string& name, const std::string& host) {
  const std::scoped_lock lock(mutex_);
  const std::string& holder = pins_.try_emplace(name, host).first->second;
  return holder == host ? std::nullopt : std::optional(holder);
}

void ClientOffsets::Update(const std::string& name, absl::FunctionRef<void(v1::Producer&)> change) {
  const std::scoped_lock lock(mutex_);
  change(MakeLatest(name));
}

void ClientOffsets::Unpin(const std::string& name, WriteBatch& batch) {
  const std::scoped_lock lock(mutex_);
  pins_.erase(name);
  Store(Get(name), batch);
}

// One that is pinned is stored by its host.
void ClientOffsets::Detach(const std::set<std::string>& models, WriteBatch& batch) {
  const std::scoped_lock lock(mutex_);
  for (v1::Producer& producer : producers_) {
    if (!models.contains(producer.model())) continue;
    producer.clear_model();
    if (!pins_.contains(producer.name())) Store(producer, batch);
  }
}

v1::Producer PublisherOffsets::Find(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const auto holds = holds_.find(name);
  if (holds == holds_.end()) return Get(name);

  const auto first = std::ranges::find(holds->second, false, &Position::is_applied);
  return first == holds->second.end() ? Get(name) : At(Get(name), *first);
}

std::vector<v1::Producer> PublisherOffsets::WithGaps(std::size_t most) const {
  const std::scoped_lock lock(mutex_);
  std::vector<v1::Producer> found;
  for (const v1::Producer& publisher : producers_) {
    if (publisher.missed() > 0 && found.size() < most) found.push_back(publisher);
  }
  return found;
}

// A feed is never sent again, so a number that goes back is a publisher that has started anew, and
// its rows are taken.
PublisherOffsets::Hold PublisherOffsets::Arrive(const std::string& name, std::uint64_t sequence,
                                                std::size_t rows, std::uint64_t& missed) {
  const std::scoped_lock lock(mutex_);
  v1::Producer& publisher = MakeLatest(name);
  auto& holds = *holds_.try_emplace(name).first;
  holds.second.push_back({publisher.sequence(), publisher.missed()});

  const std::uint64_t gap = sequence - std::min(sequence, publisher.sequence());
  missed += gap;
  publisher.set_missed(publisher.missed() + gap);
  publisher.set_sequence(sequence + rows);
  return {&holds, std::prev(holds.second.end())};
}

void PublisherOffsets::Apply(const Hold& hold, std::size_t refused, bool is_covered) {
  const std::scoped_lock lock(mutex_);
  if (refused > 0) {
    v1::Producer& publisher = MakeLatest(hold.publisher->first);
    publisher.set_refused(publisher.refused() + refused);
  }
  hold.position->is_applied = true;
  if (is_covered) hold.publisher->second.erase(hold.position);
}

void PublisherOffsets::Release(const Hold& hold, WriteBatch& batch) {
  const std::scoped_lock lock(mutex_);
  auto& [name, positions] = *hold.publisher;
  const bool is_first = hold.position == positions.begin();
  positions.erase(hold.position);

  if (is_first) Store(positions.empty() ? Get(name) : At(Get(name), positions.front()), batch);
  if (positions.empty()) holds_.erase(holds_.find(name));
}

}  // namespace efda::daemon
