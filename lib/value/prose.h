// Telling free text, in any script, from the names of categories.
#pragma once

#include <span>
#include <string_view>

namespace efda {

// `values` are not empty, and there may be only one. `is_expected` if the column's name says text.
bool IsFreeText(std::span<const std::string_view> values, bool is_expected);

}  // namespace efda
