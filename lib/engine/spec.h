// What a model is created with, as its user wrote it.
#pragma once

#include <string>
#include <utility>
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

}  // namespace efda
