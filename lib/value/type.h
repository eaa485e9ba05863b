// What a column holds, and how that is inferred from its name and values.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace efda {

enum class ValueType : std::uint8_t { kNumber, kCategory, kText, kTime, kSparse };

// From values that are written as text. Empty ones are missing. A column is numeric only if
// `may_be_number`.
ValueType InferType(std::string_view name, std::span<const std::string_view> values,
                    bool may_be_number);

// From numbers: codes are categories, and some are times. NaN is missing.
ValueType InferType(std::string_view name, std::span<const double> values);

}  // namespace efda
