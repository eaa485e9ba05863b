// Numbers as people write them: with either decimal mark, in groups, as money or a percentage, as
// true or false, or not at all.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace efda {

// A column's mark matters only for numbers like 1,234 and 1.234. With that mark they are fractions.
// With the other they are thousands, but only if the column is known to have groups.
enum class DecimalMark : std::uint8_t {
  kPoint,
  kComma,
  kUnknown,
  kPointWithGroups,
  kCommaWithGroups,
};

inline bool IsPoint(DecimalMark mark) {
  return mark == DecimalMark::kPoint || mark == DecimalMark::kPointWithGroups;
}

inline bool IsComma(DecimalMark mark) {
  return mark == DecimalMark::kComma || mark == DecimalMark::kCommaWithGroups;
}

inline bool HasGroups(DecimalMark mark) {
  return mark == DecimalMark::kPointWithGroups || mark == DecimalMark::kCommaWithGroups;
}

// NaN for a missing value; nothing if `text` is no number, or one that `mark` does not settle.
// 55% is 0.55, and both (5) and 5- are -5.
std::optional<double> ReadNumber(std::string_view text, DecimalMark mark);

// Why ReadNumber() gave nothing, and what to write instead.
std::string NumberFault(std::string_view text);

// Whether `text` is a number under some mark.
bool LooksNumeric(std::string_view text);

// The mark that `text` proves its writer to use.
DecimalMark MarkShownBy(std::string_view text);

}  // namespace efda
