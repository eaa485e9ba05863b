// What a model is created with, as its user wrote it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/options.h"

namespace efda {

struct Spec {
  struct Declaration {
    std::string name;
    std::string type;

    bool operator==(const Declaration&) const = default;
  };

  std::string kind;  // Empty for the default.
  std::vector<Declaration> features;
  Settings settings;

  bool operator==(const Spec&) const = default;
};

// What holds for one prediction request alone.
struct Query {
  Settings settings;  // Changes to the policy.

  // The number of the first draw, to make draws repeatable. Without it, the model's own count goes
  // on.
  std::optional<std::uint64_t> first_draw;
};

}  // namespace efda
