// The settings that do not touch what a model learns, and so can be changed at any time: its
// priors, how it decides, and what it says of each event.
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
#include "feature/vocabulary.h"

namespace efda {

class Policy {
 public:
  enum class Decision : std::uint8_t { kHighest, kCost, kDraw };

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

  // Those that the priors or the costs name, and that are not among `classes`.
  [[nodiscard]] std::set<std::string> UnknownClasses(const Vocabulary& classes) const;

  [[nodiscard]] bool needs_scores() const { return scores || log_posteriors; }

  // It gives each class's probability under the learned priors, and nothing else.
  [[nodiscard]] bool is_plain() const {
    return !uniform_ && fixed_.empty() && decision == Decision::kHighest && !top &&
           !needs_scores() && !coordinates;
  }

  Decision decision = Decision::kHighest;
  std::vector<Cost> costs;
  std::uint64_t seed = 0;

  std::optional<std::size_t> top;
  bool scores = false;
  bool log_posteriors = false;
  bool coordinates = false;

 private:
  void ReadPriors(const std::string& text);
  void ReadCosts(const std::string& text);
  void ReadOutputs(const std::string& text);

  bool uniform_ = false;
  std::map<std::string, double> fixed_;
};

}  // namespace efda
