#include "daemon/threads/lanes.h"

#include <algorithm>

namespace efda::daemon {
namespace {

// After this long the sockets and the timers have their turn.
constexpr std::chrono::microseconds kTurn(500);

}  // namespace

void Lanes::Submit(const std::string& lane, Job job) {
  const auto [entry, is_new] = lanes_.try_emplace(lane);
  entry->second.push_back(std::move(job));
  if (!is_new) return;
  line_.push_back(&*entry);
  PostTurn();
}

bool Lanes::Overlap(const Claims& claims, const Set& others) {
  return !others.empty() && std::ranges::any_of(claims, [&](const std::string& claim) {
    return claim == kEverything || others.contains(kEverything) || others.contains(claim);
  });
}

bool Lanes::RunNext() {
  Set awaited;
  for (auto place = line_.begin(); place != line_.end(); ++place) {
    Lane& lane = **place;
    const Claims claims = lane.second.front().claims();
    if (Overlap(claims, held_) || Overlap(claims, awaited)) {
      awaited.insert(claims.begin(), claims.end());
      continue;
    }

    // If this job steps aside, whoever serves the loop meanwhile goes on down the line.
    if (line_.erase(place) != line_.end()) PostTurn();
    Run(lane, claims);
    return true;
  }
  return false;
}

void Lanes::Run(Lane& lane, const Claims& claims) {
  auto& [name, jobs] = lane;
  held_.insert(claims.begin(), claims.end());
  jobs.front().run();
  for (const std::string& claim : claims) held_.erase(claim);

  jobs.pop_front();
  if (jobs.empty()) {
    lanes_.erase(lanes_.find(name));
  } else {
    line_.push_back(&lane);
  }
}

void Lanes::PostTurn() {
  if (!std::exchange(turn_is_posted_, true)) loop_.Post([this] { Turn(); });
}

void Lanes::Turn() {
  turn_is_posted_ = false;
  const auto end = std::chrono::steady_clock::now() + kTurn;
  while (RunNext() && !line_.empty()) {
    if (std::chrono::steady_clock::now() > end && !loop_.MayWorkOn()) return PostTurn();
  }
}

}  // namespace efda::daemon
