// The numeric families by name. Categories have no fixed T(x): see learn/categories.h.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/options.h"
#include "family/family.h"

namespace efda {

struct ParsedFamily {
  std::string type;  // In its standard spelling.
  std::unique_ptr<Family> family;
};

// Reads a type such as "poisson" or "weibull(shape=3)". Throws, with the valid choices.
ParsedFamily ParseFamily(std::string_view type);

std::vector<std::string_view> FamilyNames();

}  // namespace efda
