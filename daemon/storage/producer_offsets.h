// How far each numbered sender has come. A count is stored in the same commit as the changes that
// it covers, so it never runs ahead of them. Each class is safe for any threads.
#pragma once

#include <list>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>
#include <absl/functional/function_ref.h>

#include "daemon/storage/write_batch.h"
#include "efda/v1/control.pb.h"

namespace efda::daemon {

// Throws unless the origin has a usable name and number.
void CheckOrigin(const v1::Origin& origin);

// Past its limit it forgets the producers that have been silent for longest.
class ProducerOffsets {
 public:
  // Takes a stored record, if its key is of this table.
  bool Load(std::string_view key, std::string_view record);

 protected:
  explicit ProducerOffsets(std::string prefix) : prefix_(std::move(prefix)) {}

  // The caller of these holds the mutex. An unknown producer has all zeros.
  [[nodiscard]] v1::Producer Get(const std::string& name) const;
  v1::Producer& MakeLatest(const std::string& name);
  void Store(const v1::Producer& producer, WriteBatch& batch);

  mutable std::mutex mutex_;
  std::list<v1::Producer> producers_;  // The most recent first.

 private:
  struct Entry {
    std::list<v1::Producer>::iterator producer;
    bool is_stored = false;
  };

  std::string prefix_;
  absl::flat_hash_map<std::string, Entry> index_;
  std::vector<std::string> forgotten_;  // But stored.
};

// On the control socket, where a count decides what is applied. A producer has unstored work at one
// host at a time, which has pinned it.
class ClientOffsets : public ProducerOffsets {
 public:
  ClientOffsets() : ProducerOffsets("client/") {}

  [[nodiscard]] v1::Producer Find(const std::string& name) const;

  // How many rows or commands, from the origin's on, have been applied already. Throws if the
  // origin is not usable, or skips some.
  [[nodiscard]] std::uint64_t AppliedBefore(const v1::Origin& origin) const;

  // Fails, and returns the other host, if one has pinned it.
  std::optional<std::string> Pin(const std::string& name, const std::string& host);
  void Update(const std::string& name, absl::FunctionRef<void(v1::Producer&)> change);
  void Unpin(const std::string& name, WriteBatch& batch);

  // These models no longer have what any producer sent them.
  void Detach(const std::set<std::string>& models, WriteBatch& batch);

 private:
  absl::flat_hash_map<std::string, std::string> pins_;
};

// On the feed, where a count only reveals gaps. Hosts finish a publisher's messages in any order,
// so it counts up to the first that is not applied, and stores up to the first that is not stored.
class PublisherOffsets : public ProducerOffsets {
 public:
  struct Position {
    std::uint64_t sequence = 0;
    std::uint64_t missed = 0;
    bool is_applied = false;
  };

  // Holds the count where it was before some rows.
  struct Hold {
    std::pair<const std::string, std::list<Position>>* publisher = nullptr;
    std::list<Position>::iterator position;
  };

  PublisherOffsets() : ProducerOffsets("publisher/") {}

  [[nodiscard]] v1::Producer Find(const std::string& name) const;
  [[nodiscard]] std::vector<v1::Producer> WithGaps(std::size_t most) const;

  // For rows as they come. Adds those that they show to be missing to `missed`.
  Hold Arrive(const std::string& name, std::uint64_t sequence, std::size_t rows,
              std::uint64_t& missed);

  // With `is_covered`, an earlier hold of its host stands for it, and it is released.
  void Apply(const Hold& hold, std::size_t refused, bool is_covered);
  void Release(const Hold& hold, WriteBatch& batch);

 private:
  absl::node_hash_map<std::string, std::list<Position>> holds_;  // Each publisher's, oldest first.
};

}  // namespace efda::daemon
