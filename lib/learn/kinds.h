// The kinds of model by name. To add one, write a KindMaker, and a line in kinds.cc.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "learn/classifier.h"
#include "learn/setup.h"

namespace efda {

struct Kind {
  std::string_view name;
  KindMaker* make;
  OnlineMaker* make_online = nullptr;  // It then predicts, and the statistics are only shown.
  bool takes_families = false;         // If not, its numeric features are all normal.
  bool learns_categories = false;      // If not, each is learned apart, as independent of the rest.
  bool projects = false;               // It has Fisher's directions.

  // Adds a feature of a type such as "weibull(shape=3)". Throws if this kind cannot have it.
  void Declare(const std::string& feature, std::string_view type, Schema& schema) const;

  // For the declared features. Takes the settings that it knows.
  [[nodiscard]] Classifier Make(Options& options, Schema& schema) const;
};

// Whether features of this type form one distribution together. `type` is as a schema has it.
bool IsJoint(const std::string& type);

// The first is the default.
std::span<const Kind> Kinds();

// The names of those that have a property, as in "lda, pda".
std::string KindsWith(const std::function<bool(const Kind&)>& has);

// An empty name is the default kind. Throws, with the valid choices.
const Kind& FindKind(std::string_view name);

}  // namespace efda
