// Numbers as people write them: with either decimal mark, as true or false, or not at all.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace efda {

// A file's mark matters only for numbers like 1,234 and 1.234, which may be thousands.
enum class DecimalMark : std::uint8_t { kPoint, kComma, kUnknown };

// NaN for a missing value; nothing if `text` is no number, or one that `mark` does not settle.
std::optional<double> ReadNumber(std::string_view text, DecimalMark mark);

// Why ReadNumber() gave nothing, and what to write instead.
std::string NumberFault(std::string_view text);

// Whether `text` was meant as a number, even one that is refused, such as $1,200 or 15%.
bool LooksNumeric(std::string_view text);

// The mark that `text` proves its writer to use.
DecimalMark MarkShownBy(std::string_view text);

}  // namespace efda
