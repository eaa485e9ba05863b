#include "value/type.h"

#include <algorithm>

#include "value/number.h"
#include "value/time.h"

namespace efda {

ValueType InferType(std::string_view /*name*/, std::span<const std::string_view> values,
                    bool may_be_number) {
  const auto most = [values](auto is) {
    const auto given = std::ranges::count_if(values, [](auto text) { return !text.empty(); });
    return given > 0 && 2 * std::ranges::count_if(values, is) >= given;
  };
  if (most(LooksNumeric)) return may_be_number ? ValueType::kNumber : ValueType::kCategory;
  if (most([](auto text) { return !text.empty() && ReadTime(text); })) return ValueType::kTime;
  if (most([](auto text) { return std::ranges::count(text, ' ') >= 3; })) return ValueType::kText;
  return ValueType::kCategory;
}

ValueType InferType(std::string_view /*name*/, std::span<const double> /*values*/) {
  return ValueType::kNumber;
}

}  // namespace efda
