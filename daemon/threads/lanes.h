// Decides which jobs run when. The jobs of one lane run one after another, and lanes take turns. A
// job has what it claims to itself from start to end, so it may work on that aside from the loop.
// It waits for a claim that is held, or that a job ahead of it waits for, and for nothing else.
#pragma once

#include <functional>
#include <list>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_set.h>
#include <absl/container/node_hash_map.h>

#include "daemon/threads/loop.h"

namespace efda::daemon {

using Claims = std::vector<std::string>;

// Stands for every other claim.
inline constexpr const char* kEverything = "*";

struct Job {
  std::function<void()> run;
  std::function<Claims()> claims = [] { return Claims(); };  // Asked when its turn has come.
};

class Lanes {
 public:
  explicit Lanes(Loop& loop) : loop_(loop) {}

  // The job runs later, as a handler of the loop.
  void Submit(const std::string& lane, Job job);

  [[nodiscard]] bool HasJobs(const std::string& lane) const { return lanes_.contains(lane); }
  [[nodiscard]] bool IsHeld(const std::string& claim) const { return Overlap({claim}, held_); }

  // False if no job could run.
  bool RunNext();

 private:
  using Set = absl::flat_hash_set<std::string>;
  using Map = absl::node_hash_map<std::string, std::list<Job>>;
  using Lane = Map::value_type;

  static bool Overlap(const Claims& claims, const Set& others);

  void Run(Lane& lane, const Claims& claims);
  void PostTurn();
  void Turn();

  Loop& loop_;
  Map lanes_;
  std::list<Lane*> line_;  // Those whose first job has not started.
  Set held_;
  bool turn_is_posted_ = false;
};

}  // namespace efda::daemon
