// What a model is created with, and asked to do, as its user wrote it.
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

struct ClassChanges {
  std::map<std::string, std::string> names;  // Each class's new name. An empty one drops it.
  bool joins = false;                        // Classes may get the same name, and become one.

  [[nodiscard]] const std::string& Target(const std::string& name) const {
    const auto entry = names.find(name);
    return entry == names.end() ? name : entry->second;
  }
};

// What became of the shards of a model that was merged into another.
struct Merged {
  std::size_t added = 0;
  std::size_t replaced = 0;  // An older version.
  std::size_t skipped = 0;   // The model has this version, or a newer one.
  bool exact = true;         // It is now as if it had learned all of their rows.
};

// What holds for one prediction request alone.
struct Query {
  Settings settings;  // Changes to the policy.

  // The number of the first draw, to make draws repeatable. Without it, the model's own count goes
  // on.
  std::optional<std::uint64_t> first_draw;
};

}  // namespace efda
