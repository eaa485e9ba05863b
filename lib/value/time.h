// Times as people and programs write them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "value/number.h"

namespace efda {

struct Moment {
  double seconds = 0;  // Since 1970. NaN for a missing value.
  int zone = 0;        // As written, in seconds ahead of UTC.
};

// From a date or a number. Nothing if it is no time, or might be either of two.
std::optional<Moment> ReadTime(std::string_view text, DecimalMark mark = DecimalMark::kPoint);

// From a date, perhaps with a time of day: with its year first, as in ISO 8601; with its month's
// name, as in mail and servers' logs; or with its year last, if it shows its order. No zone is UTC.
std::optional<Moment> ReadDate(std::string_view text);

// In the unit that its size suggests.
std::optional<Moment> ReadTime(double number);

// As in 2024-03-01T14:30:00Z, which ReadTime reads.
std::string InUtc(double seconds);

// As in 2024-03-01 15:30:00.
std::string InLocalTime(std::int64_t seconds);

// The first four count from 1970. The last is a date's digits: 20240301, or 20240301143000.
enum class TimeUnit : std::uint8_t {
  kSeconds,
  kMilliseconds,
  kMicroseconds,
  kNanoseconds,
  kDigits
};
TimeUnit UnitOf(double number);

// Of a date in digits with its year last, such as 01/03/2024.
enum class DateOrder : std::uint8_t { kUnknown, kDayFirst, kMonthFirst };

// Nothing unless `text` starts with such a date.
std::optional<DateOrder> OrderShownBy(std::string_view text);

// The same time with its year first. Nothing unless `text` starts with such a date.
std::optional<std::string> WithYearFirst(std::string_view text, DateOrder order);

}  // namespace efda
