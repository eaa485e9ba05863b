#include "value/type.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include "base/text.h"
#include "value/name.h"
#include "value/number.h"
#include "value/prose.h"
#include "value/spelling.h"
#include "value/time.h"

namespace efda {
namespace {

using Texts = std::span<const std::string_view>;

// A double keeps every number of so many digits.
constexpr std::size_t kExactDigits = 15;

// Whether `count` of `all` leaves only so few that they may be slips.
bool IsNearlyAll(std::ptrdiff_t count, std::ptrdiff_t all) {
  return 2 * count > all && all - count <= std::max<std::ptrdiff_t>(1, all / 20);
}

bool IsWhole(double number) { return std::isfinite(number) && number == std::floor(number); }

// From 1990 to 2100, in any unit; or a date's digits.
bool FitsTime(double number) {
  const std::optional<Moment> moment = ReadTime(number);
  return moment && (UnitOf(number) == TimeUnit::kDigits ||
                    (moment->seconds >= 6.3e8 && moment->seconds <= 4.1e9));
}

// NaN is missing.
ValueType TypeByName(NameHint hint, std::span<const double> numbers) {
  if (hint != NameHint::kCode && hint != NameHint::kTime) return ValueType::kNumber;

  const auto given = std::ranges::count_if(numbers, [](double x) { return !std::isnan(x); });
  if (hint == NameHint::kCode) {
    const bool are_codes = std::ranges::count_if(numbers, IsWhole) == given;
    return are_codes ? ValueType::kCategory : ValueType::kNumber;
  }

  // Programs write 0 for never.
  const bool are_times = IsNearlyAll(std::ranges::count_if(numbers, FitsTime),
                                     given - std::ranges::count(numbers, 0.0));
  return are_times ? ValueType::kTime : ValueType::kNumber;
}

// Whole numbers of 16 digits. Above those a double is whole even if it is a measurement.
bool AreLongCodes(std::span<const double> numbers) {
  constexpr double kLongest = 0x1p53;

  std::size_t given = 0;
  std::size_t long_ones = 0;
  for (const double number : numbers) {
    if (std::isnan(number)) continue;
    if (!IsWhole(number) || std::abs(number) > kLongest) return false;
    ++given;
    long_ones += std::abs(number) >= 1e15 ? 1 : 0;
  }
  return long_ones > 0 && 10 * long_ones >= given;
}

bool IsDigits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, absl::ascii_isdigit);
}

bool IsPadded(std::string_view text) { return text.size() > 1 && text[0] == '0' && IsDigits(text); }

bool IsLong(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return text.size() > kExactDigits && IsDigits(text);
}

// As A17, 85123A and 12345-6789 are; and 1O, 12x and "oops" are not.
bool IsMixedCode(std::string_view text) {
  if (IsDigits(text)) return false;

  const auto is_part = [](char byte) {
    return absl::ascii_isalnum(byte) || byte == '-' || byte == '_';
  };
  const auto is_no_slip = [](char byte) { return byte != 'O' && byte != 'o' && byte != 'l'; };
  const auto is_sign = [&](char byte) {
    return byte == '-' || (absl::ascii_isupper(byte) && is_no_slip(byte));
  };
  return std::ranges::all_of(text, is_part) && std::ranges::any_of(text, absl::ascii_isdigit) &&
         absl::ascii_isalnum(text.front()) && !LooksNumeric(text) &&
         ((absl::ascii_isalpha(text.front()) && is_no_slip(text.front())) ||
          std::ranges::any_of(text, is_sign));
}

// For values that are mostly whole numbers.
bool AreWrittenAsCodes(Texts values) {
  return std::ranges::any_of(values, IsPadded) ||
         10 * std::ranges::count_if(values, IsLong) >= std::ssize(values) ||
         200 * std::ranges::count_if(values, IsMixedCode) >= std::ssize(values);
}

// An address such as 192.168.100.200 only happens to have groups of three.
bool IsNumber(std::string_view text) {
  constexpr std::size_t kAddressBytes = 13;
  return LooksNumeric(text) && (text.size() < kAddressBytes || std::ranges::count(text, '.') != 3 ||
                                text.find(',') != std::string_view::npos);
}

ValueType TypeOfNumbers(NameHint hint, Texts values) {
  bool are_whole = true;
  std::vector<double> numbers;
  for (const std::string_view text : values) {
    const double number = ReadNumber(text, DecimalMark::kPoint).value_or(NAN);
    are_whole = are_whole && (std::isnan(number) || IsWhole(number));
    if (!are_whole && hint != NameHint::kTime) return ValueType::kNumber;
    numbers.push_back(number);
  }

  if (const ValueType type = TypeByName(hint, numbers); type != ValueType::kNumber) return type;
  return are_whole && AreWrittenAsCodes(values) ? ValueType::kCategory : ValueType::kNumber;
}

// A column of dates such as 13/03/2024 will have others that cannot be read alone.
bool IsDate(std::string_view text) {
  const std::optional<Moment> moment = ReadTime(text);
  if (!moment || std::isnan(moment->seconds)) return moment.has_value();
  return ReadDate(text) && (!OrderShownBy(text) || text.find_first_of("./-") == text.find('.'));
}

// How many `token:number` entries the text consists of; 0 if it has anything else.
std::size_t CountEntries(std::string_view text) {
  std::size_t count = 0;
  for (const absl::string_view part :
       absl::StrSplit(absl::string_view(text.data(), text.size()), ' ', absl::SkipEmpty())) {
    const std::string_view entry(part.data(), part.size());
    const std::size_t colon = entry.find(':');
    if (colon == 0 || colon == std::string_view::npos) return 0;

    const std::string_view value = entry.substr(colon + 1);
    if (!ParseNumber(value) || IsPadded(value)) return 0;
    ++count;
  }
  return count;
}

// One entry with a whole value is more often a time of day, a score or a port.
bool AreSparse(Texts values) {
  const auto has_entries = [](std::string_view text) { return CountEntries(text) > 0; };
  const auto is_clear = [](std::string_view text) {
    const std::size_t count = CountEntries(text);
    return count > 1 || (count == 1 && text.find(":0.") != std::string_view::npos);
  };
  return IsNearlyAll(std::ranges::count_if(values, has_entries), std::ssize(values)) &&
         std::ranges::any_of(values, is_clear);
}

}  // namespace

ValueType InferType(std::string_view name, Texts values, bool may_be_number) {
  const NameHint hint = HintOf(name);
  const ValueType number = may_be_number ? ValueType::kNumber : ValueType::kCategory;

  std::vector<std::string_view> given(values.begin(), values.end());
  std::erase_if(given, IsMissingNumber);
  if (given.empty() && hint == NameHint::kText) return ValueType::kText;
  if (given.empty()) return hint == NameHint::kCode ? ValueType::kCategory : number;

  // A tie is numeric, so that even in two rows a typo is reported.
  if (2 * std::ranges::count_if(given, IsNumber) >= std::ssize(given)) {
    const ValueType type = TypeOfNumbers(hint, given);
    return type == ValueType::kNumber ? number : type;
  }

  if (IsNearlyAll(std::ranges::count_if(given, IsDate), std::ssize(given))) return ValueType::kTime;
  if (AreSparse(given)) return ValueType::kSparse;
  return IsFreeText(given, hint == NameHint::kText) ? ValueType::kText : ValueType::kCategory;
}

ValueType InferType(std::string_view name, std::span<const double> values) {
  if (name.empty()) return ValueType::kNumber;

  const ValueType type = TypeByName(HintOf(name), values);
  return type == ValueType::kNumber && AreLongCodes(values) ? ValueType::kCategory : type;
}

}  // namespace efda
