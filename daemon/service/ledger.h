// How far each numbered sender has come. A count is stored in the same commit as the models whose
// changes it covers, so it never runs ahead of them. Past its limit the ledger forgets the
// producers that have been silent for longest.
#pragma once

#include <cstdint>
#include <list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "daemon/service/ties.h"
#include "efda/v1/control.pb.h"
#include "store/store.h"

namespace efda::daemon {

class Ledger {
 public:
  // Its records' keys start with `prefix`.
  Ledger(std::string prefix, Ties& ties) : prefix_(std::move(prefix)), ties_(ties) {}

  // Throws unless the origin has a usable name and number.
  static void Check(const v1::Origin& origin);

  // All zeros for a producer that is not known.
  [[nodiscard]] v1::Producer Find(const std::string& name) const;

  // How many rows or commands, from the origin's on, have been applied already. Throws if the
  // origin is not usable, or skips some.
  [[nodiscard]] std::uint64_t AppliedBefore(const v1::Origin& origin) const;

  // For the caller to change at once. It is to be stored with this model.
  v1::Producer& Update(const std::string& name, const std::string& model);

  // Ties the model to any others that the producer's count is yet to be stored with.
  void Tie(const std::string& name, const std::string& model);

  // The model no longer has what any producer sent it.
  void Detach(const std::string& model);

  // The most recent first.
  [[nodiscard]] const std::list<v1::Producer>& producers() const { return producers_; }

  // Adds what is to be stored with a model.
  void TakeChanges(const std::string& model, std::vector<store::Change>& changes);

  // Takes a stored record, if its key is this ledger's.
  bool Load(std::string_view key, std::string_view record);

 private:
  struct Entry {
    std::list<v1::Producer>::iterator producer;
    std::optional<std::string> changed_with;  // A model.
    bool is_stored = false;
  };

  Entry& MakeLatest(const std::string& name);
  void ForgetOldest();
  void NoteChange(Entry& entry, const std::string& model);

  std::string prefix_;
  Ties& ties_;
  std::list<v1::Producer> producers_;
  absl::flat_hash_map<std::string, Entry> index_;
  absl::flat_hash_map<std::string, absl::flat_hash_set<std::string>> changed_;  // By model.
  std::vector<std::string> forgotten_;                                          // But stored.
};

}  // namespace efda::daemon
