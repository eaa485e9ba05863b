// The kinds of model that the engine, wire and fuzz tests run over. A new kind adds its name here.
#pragma once

#include <array>

namespace efda::test {

inline constexpr auto kKinds =
    std::to_array<const char*>({"auto", "lda", "qda", "rda", "pda", "fda", "mda", "efda", "glm"});

// Those that depend on their statistics alone, and so not on the order of events.
inline constexpr auto kOrderFreeKinds = std::to_array<const char*>({"lda", "qda", "pda", "efda"});

// Those that take a family for each feature.
inline constexpr auto kFamilyKinds = std::to_array<const char*>({"efda"});

}  // namespace efda::test
