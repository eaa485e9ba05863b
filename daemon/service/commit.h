// Changes to be stored together. They are copies, so that another thread can encode and write them.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "store/store.h"
#include "wire/stored.h"

namespace efda::daemon {

class Commit {
 public:
  void Add(store::Change change) { changes_.push_back(std::move(change)); }
  void AddCheckpoint(std::string key, wire::NamedState state);
  void Append(Commit later);

  [[nodiscard]] bool empty() const { return changes_.empty(); }
  const std::vector<store::Change>& Encode();

 private:
  std::vector<store::Change> changes_;
  std::vector<std::pair<std::size_t, wire::NamedState>>
      checkpoints_;  // With their changes' places.
};

}  // namespace efda::daemon
