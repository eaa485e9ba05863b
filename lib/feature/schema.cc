#include "feature/schema.h"

#include <array>

#include "base/error.h"
#include "base/text.h"
#include "feature/tokenizer.h"

namespace efda {

namespace {

// In the order of ValueType.
constexpr auto kTypeNames =
    std::to_array<std::string_view>({kPlainNumber, kCategorical, "text", "time", "sparse"});

}  // namespace

ValueType ValueTypeOf(std::string_view type) {
  const auto* const name = std::ranges::find(kTypeNames, type);
  return name == kTypeNames.end() ? ValueType::kNumber
                                  : static_cast<ValueType>(name - kTypeNames.begin());
}

std::string_view TypeName(ValueType type) { return kTypeNames[static_cast<std::size_t>(type)]; }

void Shape::Add(ValueType type) {
  ++(type == ValueType::kNumber ? numbers : type == ValueType::kCategory ? categoricals : bags);
}

void Schema::AddFeature(std::string name, std::string type, Support support) {
  Feature feature{.name = std::move(name), .type = std::move(type), .support = std::move(support)};
  feature.holds = ValueTypeOf(feature.type);
  feature.seed = SeedOf(feature.name);
  if (feature.categorical()) {
    feature.column = shape_.categoricals;
    levels_.emplace_back();
  } else if (feature.numeric()) {
    feature.column = shape_.numbers;
    numbers_.push_back(features_.size());
  } else {
    feature.column = shape_.bags;
  }
  shape_.Add(feature.holds);

  names_.Add(feature.name);
  features_.push_back(std::move(feature));
}

std::int32_t Schema::AddLevel(std::size_t column, std::string_view level) {
  ++shape_.levels;
  shape_.text_bytes += level.size();
  return levels_[column].Add(level);
}

void Schema::EraseLevel(std::size_t column, std::size_t level) {
  shape_.text_bytes -= levels_[column].texts()[level].size();
  levels_[column].Erase(level);
}

std::int32_t Schema::AddClass(std::string_view name) {
  ++shape_.classes;
  shape_.text_bytes += name.size();
  return classes_.Add(name);
}

void Schema::SetClasses(const std::vector<std::string>& names) {
  for (const std::string& name : classes_.texts()) shape_.text_bytes -= name.size();
  shape_.classes = 0;
  classes_ = {};
  for (const std::string& name : names) AddClass(name);
}

const Feature* Schema::Find(std::string_view name) const {
  const std::int32_t index = names_.Find(name);
  return index == kNone ? nullptr : &features_[static_cast<std::size_t>(index)];
}

std::vector<std::string> Schema::NumberNames() const {
  std::vector<std::string> names;
  names.reserve(numbers_.size());
  for (const std::size_t index : numbers_) names.push_back(features_[index].name);
  return names;
}

std::vector<std::string> Schema::NumberNames(const Indices& columns) const {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const std::size_t column : columns) names.push_back(number(column).name);
  return names;
}

Indices Schema::NumbersOfType(std::string_view type) const {
  Indices columns;
  for (const Feature& feature : features_) {
    if (feature.type == type) columns.push_back(feature.column);
  }
  return columns;
}

void CheckFeatureName(std::string_view name) {
  if (name.empty()) throw Error(Cause::kInvalid, "a feature has no name");
  if (const auto fault = TextFault(name)) {
    throw Error(Cause::kInvalid, "the feature name {} {}", Quoted(name), *fault);
  }
}

}  // namespace efda
