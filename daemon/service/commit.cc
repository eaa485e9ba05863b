#include "daemon/service/commit.h"

#include <algorithm>

namespace efda::daemon {

void Commit::AddCheckpoint(std::string key, wire::NamedState state) {
  checkpoints_.emplace_back(changes_.size(), std::move(state));
  Add({.key = std::move(key), .clears = true});
}

void Commit::Append(Commit later) {
  for (auto& [place, state] : later.checkpoints_) {
    checkpoints_.emplace_back(changes_.size() + place, std::move(state));
  }
  std::ranges::move(later.changes_, std::back_inserter(changes_));
}

const std::vector<store::Change>& Commit::Encode() {
  for (const auto& [place, state] : std::exchange(checkpoints_, {})) {
    changes_[place].added.push_back(wire::EncodeState(state));
  }
  return changes_;
}

}  // namespace efda::daemon
