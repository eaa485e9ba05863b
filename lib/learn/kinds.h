// The kinds of model by name. To add one, write its Learner, and a line in kinds.cc.
#pragma once

#include <string>
#include <string_view>

#include "base/options.h"
#include "feature/schema.h"
#include "learn/classifier.h"

namespace efda {

struct Kind {
  std::string_view name;
  bool takes_families;  // If not, its numeric features are all normal.
  std::unique_ptr<Learner> (*make)(Estimator);

  // Takes the settings that it knows.
  [[nodiscard]] Classifier Make(Options& options) const;

  // Adds a feature of a type such as "weibull(shape=3)". Throws if this kind cannot have it.
  void Declare(const std::string& feature, std::string_view type, Schema& schema) const;
};

// An empty name is the default kind. Throws, with the valid choices.
const Kind& FindKind(std::string_view name);

}  // namespace efda
