// The types of numeric feature by name. Categories have no fixed T(x): see learn/counts.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/options.h"
#include "family/family.h"
#include "stats/sketch.h"

namespace efda {

// The type of a feature whose family is chosen from its values.
inline constexpr std::string_view kChosenType = "auto";

// Exactly one of the first three is set.
struct NumberType {
  // A family with nothing left open.
  std::shared_ptr<const Family> family;

  // Gives the type of such a family, for the values seen so far.
  std::function<std::string(const Sketch&, Estimator)> choose;

  // The type is shared by features that form one distribution together.
  enum class Joint : std::uint8_t { kAlone, kNormal, kMultinomial } joint = Joint::kAlone;

  Support support;
  std::string text;  // The standard spelling.

  template <typename Concrete, typename... Arguments>
  static NumberType Of(Arguments&&... arguments) {
    auto family = std::make_shared<const Concrete>(std::forward<Arguments>(arguments)...);
    return {.family = family, .support = family->traits().support};
  }
};

// Reads a type such as "poisson" or "weibull(shape=3)". Throws, with the valid choices.
NumberType ParseType(std::string_view text);

std::vector<std::string_view> TypeNames();

}  // namespace efda
