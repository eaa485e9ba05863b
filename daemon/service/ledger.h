// How far each numbered sender has come. It is stored in the same commits as the models, so the two
// always agree. Past its limit it forgets the producers that have been silent for longest.
#pragma once

#include <cstdint>
#include <list>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "efda/v1/control.pb.h"
#include "store/store.h"

namespace efda::daemon {

class Ledger {
 public:
  // Its records' keys start with `prefix`.
  explicit Ledger(std::string prefix) : prefix_(std::move(prefix)) {}

  // Throws unless the origin has a usable name and number.
  static void Check(const v1::Origin& origin);

  // All zeros for a producer that is not known.
  [[nodiscard]] v1::Producer Find(const std::string& name) const;

  // For the caller to change. Valid until the ledger's limit of other producers has been updated.
  v1::Producer& Update(const std::string& name);

  // The model no longer has what any producer sent it.
  void Detach(std::string_view model);

  // The most recent first.
  [[nodiscard]] const std::list<v1::Producer>& producers() const { return producers_; }

  [[nodiscard]] bool has_changes() const { return !changed_.empty(); }

  // Adds what changed since the last call.
  void TakeChanges(std::vector<store::Change>& changes);

  // If a key is this ledger's: takes its stored record; or marks it to be stored again.
  bool Load(std::string_view key, std::string_view record);
  void StoreAgain(std::string_view key);

 private:
  std::string prefix_;
  std::list<v1::Producer> producers_;
  absl::flat_hash_map<std::string, std::list<v1::Producer>::iterator> index_;
  absl::flat_hash_set<std::string> changed_;
  absl::flat_hash_set<std::string> stored_;
  bool front_is_changed_ = false;
};

}  // namespace efda::daemon
