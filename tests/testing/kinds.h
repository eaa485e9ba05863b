// The kinds of model that the engine, wire and fuzz tests run over.
#pragma once

#include <array>
#include <vector>

#include "learn/kinds.h"

namespace efda::test {

inline const std::vector<const char*> kKinds = [] {
  std::vector<const char*> names;
  for (const Kind& kind : Kinds()) names.push_back(kind.name.data());
  return names;
}();

// Those that predict from their statistics, and not with an online classifier.
inline const std::vector<const char*> kStatisticsKinds = [] {
  std::vector<const char*> names;
  for (const Kind& kind : Kinds()) {
    if (kind.make_online == nullptr) names.push_back(kind.name.data());
  }
  return names;
}();

// Those that depend on their statistics alone, and so not on the order of events.
inline constexpr auto kOrderFreeKinds = std::to_array<const char*>({"lda", "qda", "pda", "efda"});

// Those that take a family for each feature.
inline constexpr auto kFamilyKinds = std::to_array<const char*>({"efda"});

}  // namespace efda::test
