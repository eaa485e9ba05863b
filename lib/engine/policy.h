// The settings that do not touch what a model learns, and so can be changed at any time: its
// priors, how it decides, what it says of each event, and how many it remembers.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/options.h"
#include "engine/log/retention.h"
#include "feature/vocabulary.h"

namespace efda {

class Policy {
 public:
  enum class Decision : std::uint8_t { kHighest, kCost, kDraw, kFlag };

  // The cost of deciding on one class when another is true. Any other mistake costs 1.
  struct Cost {
    std::string truth;
    std::string decided;
    double cost = 0;
  };

  Policy() = default;
  explicit Policy(Options& options);

  static std::vector<std::string> Keys();
  static bool HasKey(const std::string& key) { return std::ranges::count(Keys(), key) > 0; }

  // For the first `learned.size()` classes, whose learned priors those are.
  [[nodiscard]] std::vector<double> Priors(const Vocabulary& classes,
                                           std::span<const double> learned) const;

  // Those that its settings name, and that are not among `classes`.
  [[nodiscard]] std::set<std::string> UnknownClasses(const Vocabulary& classes) const;

  [[nodiscard]] bool has_learned_priors() const { return !uniform_ && fixed_.empty(); }
  [[nodiscard]] bool may_abstain() const { return abstain_below > 0 || abstain_novelty > 0; }

  // It gives each class's probability under the learned priors, and nothing else.
  [[nodiscard]] bool is_plain() const {
    return has_learned_priors() && decision == Decision::kHighest && !top && !scores &&
           !log_posteriors && !coordinates && !novelty && !explanation && !may_abstain() &&
           !recalibrates;
  }

  Decision decision = Decision::kHighest;
  std::vector<Cost> costs;
  std::uint64_t seed = 0;

  // For Decision::kFlag: this class is decided on for this share of the events.
  std::string flagged;
  double flagged_share = 0;

  // An event that has had no label for so many seconds gets this one, unless that is empty.
  std::string default_label;
  double label_deadline = 0;

  std::optional<std::size_t> top;
  bool scores = false;
  bool log_posteriors = false;
  bool coordinates = false;
  bool novelty = false;
  bool explanation = false;

  // No class is decided on if the highest probability, or the novelty score, is lower.
  double abstain_below = 0;
  double abstain_novelty = 0;

  bool recalibrates = false;
  Retention retention;
  std::optional<std::size_t> snapshots;  // How many automatic ones its owner is to keep.
  std::string shadow_of;                 // The model whose events this one gets too.

 private:
  void ReadPriors(const std::string& text);
  void ReadCosts(const std::string& text);
  void ReadDeadline(Options& options);
  void ReadOutputs(const std::string& text);

  bool uniform_ = false;
  std::map<std::string, double> fixed_;
};

}  // namespace efda
