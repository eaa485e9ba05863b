// A label's text, as the classes of a schema, for judging it.
#pragma once

#include "base/text.h"
#include "engine/log/event.h"
#include "feature/schema.h"
#include "numeric/kernels.h"

namespace efda {

struct Label {
  // A class that the schema lacks takes the place after its last.
  Label(const Schema& schema, std::string_view text, double weight) {
    for (const auto& [name, share] : SharesOf(text)) {
      const std::int32_t k = schema.classes().FindSpelling(name);
      classes.push_back(k != kNone ? k : static_cast<std::int32_t>(schema.classes().size()));
      weights.push_back(share * weight);
      if (schema.numeric_label) targets.push_back(ParseNumber(name).value_or(0));
    }
  }

  [[nodiscard]] kernels::Labels view() const { return {classes, weights, targets}; }

  Places classes;
  std::vector<double> weights;
  std::vector<double> targets;
};

}  // namespace efda
