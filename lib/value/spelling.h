// The ways in which one value is written: its white space, "missing", and true as 1.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace efda {

// Without the white space, no-break spaces included, at either end.
std::string_view Trim(std::string_view text);

// Whether `text`, without quotes, stands for a missing value of any type. More words stand for a
// missing number.
bool IsMissing(std::string_view text);
bool IsMissingNumber(std::string_view text);

// As a class or a category, true, True, TRUE, 1 and 1.0 are one value, and so are 7 and 7.0. The
// first gives 1 or 7 for those, and the second all of them; or none, for a text that has only one.
std::string_view UsualSpelling(std::string_view text);
std::vector<std::string> Spellings(std::string_view text);

}  // namespace efda
