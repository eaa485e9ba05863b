#include "value/number.h"

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include "base/text.h"
#include "value/spelling.h"

namespace efda {
namespace {

constexpr std::size_t kGroupDigits = 3;

// A number has at most one.
DecimalMark MarkIn(std::string_view text) {
  for (const char byte : text) {
    if (byte == ',') return DecimalMark::kComma;
    if (byte == '.') return DecimalMark::kPoint;
  }
  return DecimalMark::kUnknown;
}

// Removes the sign, if there is one, and returns it as 1 or -1.
double TakeSign(std::string_view& text) {
  for (const std::string_view sign : {"+", "-", "\u2212"}) {
    if (!text.starts_with(sign)) continue;

    text.remove_prefix(sign.size());
    return sign == "+" ? 1 : -1;
  }
  return 1;
}

// Takes a mark of either kind as the decimal mark.
[[gnu::flatten]] std::optional<double> Parse(std::string_view text) {
  const double sign = TakeSign(text);
  if (text.starts_with('-')) return std::nullopt;

  const fast_float::parse_options options(fast_float::chars_format::general,
                                          MarkIn(text) == DecimalMark::kComma ? ',' : '.');
  double value = 0;
  const auto [end, error] =
      fast_float::from_chars_advanced(text.begin(), text.end(), value, options);
  if (error == std::errc::invalid_argument || end != text.end()) return std::nullopt;
  return sign * value;
}

std::optional<double> ParseBoolean(std::string_view text) {
  if (absl::EqualsIgnoreCase({text.data(), text.size()}, "true")) return 1;
  if (absl::EqualsIgnoreCase({text.data(), text.size()}, "false")) return 0;
  return std::nullopt;
}

// Whether `text` is a whole number in groups, as 1,234 and -12.345.678 are.
bool IsGrouped(std::string_view text) {
  TakeSign(text);

  const std::size_t first = text.find_first_not_of("0123456789");
  if (first == 0 || first > kGroupDigits || text.front() == '0') return false;

  const char mark = text[first];
  if (mark != ',' && mark != '.') return false;

  for (text.remove_prefix(first); !text.empty(); text.remove_prefix(1 + kGroupDigits)) {
    if (text.size() <= kGroupDigits || text.front() != mark) return false;
    if (!std::ranges::all_of(text.substr(1, kGroupDigits), absl::ascii_isdigit)) return false;
  }
  return true;
}

// Whether `text` is a number but for what a spreadsheet's cell format adds.
bool IsFormatted(std::string_view text) {
  static const std::vector<std::pair<std::string, std::string>> kSymbols = {
      {"$", ""}, {"€", ""}, {"£", ""}, {"¥", ""}, {"₹", ""},      {"%", ""},     {"(", ""},
      {")", ""}, {"'", ""}, {"’", ""}, {" ", ""}, {"\u00a0", ""}, {"\u202f", ""}};

  if (text.ends_with('-')) text.remove_suffix(1);  // As accounts write a negative number.
  const std::string plain = absl::StrReplaceAll({text.data(), text.size()}, kSymbols);
  if (Parse(plain) || IsGrouped(plain)) return true;

  const std::string_view digits = plain;
  const std::size_t last = digits.find_last_of(".,");
  if (last == std::string_view::npos || digits.find(digits[last]) != last) return false;
  return IsGrouped(digits.substr(0, last)) && Parse(digits.substr(last));
}

}  // namespace

std::optional<double> ReadNumber(std::string_view text, DecimalMark mark) {
  if (const std::optional<double> value = Parse(text)) {
    return MarkIn(text) != mark && IsGrouped(text) ? std::nullopt : value;
  }
  if (IsMissingNumber(text)) return std::numeric_limits<double>::quiet_NaN();
  return ParseBoolean(text);
}

std::string NumberFault(std::string_view text) {
  if (Parse(text)) {
    const std::string_view whole = text.substr(0, text.size() - kGroupDigits - 1);
    const std::string_view group = text.substr(text.size() - kGroupDigits);
    return fmt::format("{0} is ambiguous; write {1}{2} for thousands or {1}.{2}0 for a fraction",
                       Quoted(text), whole, group);
  }
  if (IsFormatted(text)) {
    return fmt::format(
        "{} is not a plain number; save it without symbols or thousands separators, or declare "
        "the column categorical",
        Quoted(text));
  }
  return fmt::format("{} is not a number; correct it, or leave the cell empty", Quoted(text));
}

bool LooksNumeric(std::string_view text) {
  return Parse(text) || ParseBoolean(text) || IsFormatted(text);
}

DecimalMark MarkShownBy(std::string_view text) {
  return Parse(text) && !IsGrouped(text) ? MarkIn(text) : DecimalMark::kUnknown;
}

}  // namespace efda
