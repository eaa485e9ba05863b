// The names that a model knows: its features, their categories, and its classes. Only classes
// ever change their places.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "feature/vocabulary.h"
#include "numeric/matrix.h"
#include "numeric/support.h"
#include "value/type.h"

namespace efda {

inline constexpr std::string_view kCategorical = "categorical";
inline constexpr std::string_view kPlainNumber = "normal";

// What a feature of this type holds: numbers, for any family. And the name of any other type.
ValueType ValueTypeOf(std::string_view type);
std::string_view TypeName(ValueType type);

struct Feature {
  std::string name;
  std::string type;  // A TypeName(), or a family with its options.
  Support support;
  ValueType holds = ValueType::kNumber;
  std::size_t column = 0;  // Among the numeric features, the categorical ones, or the bags.
  std::uint64_t seed = 0;  // Of its tokens' keys.

  [[nodiscard]] bool numeric() const { return holds == ValueType::kNumber; }
  [[nodiscard]] bool categorical() const { return holds == ValueType::kCategory; }
};

// The sizes on which a model's time and memory depend.
struct Shape {
  std::size_t numbers = 0;
  std::size_t categoricals = 0;
  std::size_t levels = 0;  // Over all categorical features.
  std::size_t classes = 0;
  std::size_t text_bytes = 0;  // Of the levels and classes.
  std::size_t bags = 0;        // Features that are only tokens: texts, times and sparse vectors.

  [[nodiscard]] std::size_t features() const { return numbers + categoricals + bags; }
  void Add(ValueType type);

  bool operator==(const Shape&) const = default;
};

class Schema {
 public:
  // Each of these takes a name that is new.
  void AddFeature(std::string name, std::string type, Support support = {});
  std::int32_t AddLevel(std::size_t column, std::string_view level);
  std::int32_t AddClass(std::string_view name);

  void EraseLevel(std::size_t column, std::size_t level);

  // Distinct names, in place of all classes.
  void SetClasses(const std::vector<std::string>& names);

  // Null if there is no such feature. Valid until the next one is added.
  [[nodiscard]] const Feature* Find(std::string_view name) const;

  [[nodiscard]] const std::vector<Feature>& features() const { return features_; }
  [[nodiscard]] const Feature& number(std::size_t column) const {
    return features_[numbers_[column]];
  }
  [[nodiscard]] Indices NumbersOfType(std::string_view type) const;
  [[nodiscard]] std::vector<std::string> NumberNames() const;
  [[nodiscard]] std::vector<std::string> NumberNames(const Indices& columns) const;
  [[nodiscard]] const Vocabulary& levels(std::size_t column) const { return levels_[column]; }
  [[nodiscard]] const Vocabulary& classes() const { return classes_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }

  // For a numeric feature that was not declared.
  std::string inferred_type{kPlainNumber};

  // If labels are numbers, the values that they can take. All rows are then of one class.
  std::optional<Support> numeric_label;

  // Some features were declared, and no labelled event has come yet.
  bool may_close = false;

  // Takes no new features: the first labelled event had only declared ones.
  bool closed = false;

  // A column without a type may become a text or a time, and a column of codes a category. If
  // not, numbers are numbers and texts are categories.
  bool infers_types = true;

  // Category values that format 1 took as missing, since their feature had no name left for them.
  std::uint64_t dropped_categories = 0;

 private:
  std::vector<Feature> features_;
  Vocabulary names_;
  std::vector<std::size_t> numbers_;  // Indices into `features_`.
  std::vector<Vocabulary> levels_;
  Vocabulary classes_;
  Shape shape_;
};

// Throws unless `name` can name a feature.
void CheckFeatureName(std::string_view name);

}  // namespace efda
