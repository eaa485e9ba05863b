// Not absl::ParseTime(), which takes a microsecond for each format that it tries.
#include "value/time.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <span>
#include <tuple>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/time/time.h>
#include <fmt/chrono.h>

namespace efda {
namespace {

constexpr int kMinute = 60;
constexpr int kHour = 60 * kMinute;
constexpr int kDay = 24 * kHour;

constexpr auto kMonths =
    std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july",
                                     "august", "september", "october", "november", "december"});
constexpr auto kWeekdays = std::to_array<std::string_view>(
    {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});

// In hours ahead of UTC. The American ones are those of RFC 2822.
constexpr auto kZones = std::to_array<std::pair<std::string_view, int>>({{"UTC", 0},
                                                                         {"GMT", 0},
                                                                         {"UT", 0},
                                                                         {"CET", 1},
                                                                         {"CEST", 2},
                                                                         {"JST", 9},
                                                                         {"EST", -5},
                                                                         {"EDT", -4},
                                                                         {"CST", -6},
                                                                         {"CDT", -5},
                                                                         {"MST", -7},
                                                                         {"MDT", -6},
                                                                         {"PST", -8},
                                                                         {"PDT", -7}});

// What pandas and MySQL write for no time.
constexpr auto kNoTime =
    std::to_array<std::string_view>({"NaT", "0000-00-00", "0000-00-00 00:00:00"});

// Each method takes something from the start of the text, or else takes nothing and gives false.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] char next() const { return rest_.empty() ? '\0' : rest_.front(); }

  bool Take(char byte) { return next() == byte && Pass(1); }
  bool TakeAny(std::string_view bytes) {
    return std::ranges::any_of(bytes, [this](char byte) { return Take(byte); });
  }

  // Any number of them.
  bool Skip(std::string_view bytes) {
    while (TakeAny(bytes)) {
    }
    return true;
  }

  bool Digits(std::size_t least, std::size_t most, int& number) {
    std::size_t count = 0;
    int value = 0;
    for (; count < std::min(most, rest_.size()) && absl::ascii_isdigit(rest_[count]); ++count) {
      value = 10 * value + (rest_[count] - '0');
    }
    if (count < least) return false;
    number = value;
    return Pass(count);
  }

  // In any case.
  bool Word(std::string_view word) {
    const std::string_view letters = Letters();
    return letters.size() == word.size() && Starts(word, letters) && Pass(word.size());
  }

  // Three letters or more of one of the names, whose `number` counts from 1.
  bool Name(std::span<const std::string_view> names, int& number) {
    const std::string_view letters = Letters();
    const auto name =
        std::ranges::find_if(names, [letters](auto whole) { return Starts(whole, letters); });
    if (letters.size() < 3 || name == names.end()) return false;
    number = static_cast<int>(name - names.begin()) + 1;
    return Pass(letters.size());
  }

 private:
  static bool Starts(std::string_view text, std::string_view start) {
    return absl::StartsWithIgnoreCase({text.data(), text.size()}, {start.data(), start.size()});
  }

  [[nodiscard]] std::string_view Letters() const {
    return {rest_.begin(), std::ranges::find_if_not(rest_, absl::ascii_isalpha)};
  }

  bool Pass(std::size_t count) {
    rest_.remove_prefix(count);
    return true;
  }

  std::string_view rest_;
};

struct Civil {
  [[nodiscard]] std::optional<Moment> ToMoment() const {
    const std::chrono::year_month_day date{std::chrono::year(year), std::chrono::month(month),
                                           std::chrono::day(day)};
    const bool ends_day = hour == 24 && minute == 0 && second == 0;
    if (!date.ok() || (hour > 23 && !ends_day) || minute > 59 || second > 60) return std::nullopt;

    const auto days = static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count());
    return Moment{days * kDay + (hour * kHour + minute * kMinute + second - zone) + fraction, zone};
  }

  int year = 0;
  int month = 0;
  int day = 0;
  int hour = 0;
  int minute = 0;
  int second = 0;
  double fraction = 0;
  int zone = 0;
};

// Four digits, or two for a year from 1969 to 2068.
bool TakeYear(Scanner& text, int& year) {
  if (text.Digits(4, 4, year)) return true;
  if (!text.Digits(2, 2, year)) return false;
  year += year < 69 ? 2000 : 1900;
  return true;
}

void TakeFraction(Scanner& text, Civil& time) {
  double digits = 0;
  double scale = 1;
  for (int digit = 0; text.Digits(1, 1, digit);) {
    if (scale > 1e12) continue;
    digits = 10 * digits + digit;
    scale *= 10;
  }
  time.fraction = digits / scale;
}

bool TakeOffset(Scanner& text, Civil& time) {
  const int sign = text.next() == '-' ? -1 : 1;
  if (!text.TakeAny("+-")) return true;

  int hours = 0;
  int minutes = 0;
  if (!text.Digits(1, 2, hours)) return false;
  if (!text.Digits(2, 2, minutes) && text.Take(':') && !text.Digits(2, 2, minutes)) return false;
  time.zone = sign * (hours * kHour + minutes * kMinute);
  return hours < 24 && minutes < 60;
}

// A name may follow an offset, as in "+0100 CET", "+0100 (CET)" and "+01:00[Europe/Oslo]".
bool TakeZone(Scanner& text, Civil& time) {
  if (text.TakeAny("Zz") || text.rest().empty()) return true;

  for (const auto& [name, hours] : kZones) {
    if (absl::ascii_isalpha(text.next()) && text.Word(name)) time.zone = hours * kHour;
  }
  if (text.next() != '+' && text.next() != '-') return true;
  if (!TakeOffset(text, time)) return false;

  text.Skip(" ");
  const std::string_view rest = text.rest();
  if (std::ranges::all_of(rest, absl::ascii_isupper) ||
      (rest.starts_with('(') && rest.ends_with(')')) ||
      (rest.starts_with('[') && rest.ends_with(']'))) {
    text = Scanner("");
  }
  return true;
}

// 14:30, 143000, 14:30:00.25 or 2:30 PM, and any zone.
bool TakeClock(Scanner& text, Civil& time) {
  if (!text.Digits(1, 2, time.hour)) return false;

  const bool has_colons = text.Take(':');
  if (!text.Digits(2, 2, time.minute)) return false;
  if (!has_colons) {
    text.Digits(2, 2, time.second);
  } else if (text.Take(':') && !text.Digits(2, 2, time.second)) {
    return false;
  }
  if (text.TakeAny(".,")) TakeFraction(text, time);

  if (text.Take(' ') || text.next() != 'Z') {
    if (const bool is_late = text.Word("pm"); is_late || text.Word("am")) {
      if (time.hour > 12) return false;
      time.hour = time.hour % 12 + (is_late ? 12 : 0);
      text.Take(' ');
    }
  }
  return TakeZone(text, time);
}

// What may follow a whole date.
std::optional<Moment> Finish(Scanner text, Civil time) {
  if (text.rest().empty()) return time.ToMoment();
  if (!text.TakeAny("T t:_,")) return std::nullopt;

  text.Take(' ');
  if (!absl::ascii_isdigit(text.next()) && text.Word("at")) text.Take(' ');
  return TakeClock(text, time) && text.rest().empty() ? time.ToMoment() : std::nullopt;
}

std::optional<Moment> ReadYearFirst(Scanner text) {
  Civil time;
  if (!text.Digits(4, 4, time.year)) return std::nullopt;

  const char separator = text.next();
  const bool is_date =
      text.TakeAny("-/.")
          ? (text.Digits(1, 2, time.month) || text.Name(kMonths, time.month)) &&
                text.Take(separator) && text.Digits(1, 2, time.day)
          : text.Digits(2, 2, time.month) && text.Digits(2, 2, time.day) && text.next() == 'T';
  return is_date ? Finish(text, time) : std::nullopt;
}

bool TakeDay(Scanner& text, Civil& time) {
  if (!text.Digits(1, 2, time.day)) return false;
  std::ignore = text.Word("st") || text.Word("nd") || text.Word("rd") || text.Word("th");
  return true;
}

// "Fri, 1 Mar 2024 14:30", "01/Mar/2024:14:30:00", "March 1st, 2024" or "Fri Mar 1 14:30:00 2024".
std::optional<Moment> ReadNamedMonth(Scanner text) {
  constexpr std::string_view kGap = " ,.-/";

  Civil time;
  if (int weekday = 0; text.Name(kWeekdays, weekday)) text.Skip(kGap);
  const bool has_day = text.Name(kMonths, time.month) ? text.Skip(kGap) && TakeDay(text, time)
                                                      : TakeDay(text, time) && text.Skip(kGap) &&
                                                            text.Name(kMonths, time.month);
  if (!has_day || (absl::ascii_isdigit(text.next()) && text.rest().size() <= 2))
    return std::nullopt;

  text.Skip(kGap);
  if (text.rest().find(':') > 2)
    return TakeYear(text, time.year) ? Finish(text, time) : std::nullopt;

  const bool is_whole = TakeClock(text, time) && text.Skip(" ") && text.Digits(4, 4, time.year);
  return is_whole && text.rest().empty() ? time.ToMoment() : std::nullopt;
}

// A date in digits with its year last, and what follows it.
struct YearLast {
  static std::optional<YearLast> Of(std::string_view whole) {
    Scanner text(whole);
    YearLast date;
    if (!text.Digits(1, 2, date.first)) return std::nullopt;

    date.separator = text.next();
    if (!text.TakeAny("/.-") || !text.Digits(1, 2, date.second) || !text.Take(date.separator)) {
      return std::nullopt;
    }

    const std::size_t left = text.rest().size();
    if (!TakeYear(text, date.year)) return std::nullopt;
    date.rest = text.rest();
    date.has_century = left - date.rest.size() == 4;

    // Without a century, the others are more often versions and codes.
    if (!date.has_century && date.separator != '/') return std::nullopt;
    return date.In(DateOrder::kDayFirst) || date.In(DateOrder::kMonthFirst) ? std::optional(date)
                                                                            : std::nullopt;
  }

  [[nodiscard]] Civil Date(DateOrder order) const {
    return order == DateOrder::kDayFirst ? Civil{year, second, first} : Civil{year, first, second};
  }

  [[nodiscard]] std::optional<Moment> In(DateOrder order) const {
    return Finish(Scanner(rest), Date(order));
  }

  // Those who write points put the day first. 24/03/01 might have its year first.
  [[nodiscard]] DateOrder ShownOrder() const {
    if (second > 12) return DateOrder::kMonthFirst;
    return has_century && (first > 12 || separator == '.') ? DateOrder::kDayFirst
                                                           : DateOrder::kUnknown;
  }

  int first = 0;
  int second = 0;
  int year = 0;
  char separator = '/';
  bool has_century = false;
  std::string_view rest;
};

std::optional<Moment> ReadYearLast(std::string_view text) {
  const std::optional<YearLast> date = YearLast::Of(text);
  if (!date) return std::nullopt;

  const DateOrder order = date->ShownOrder();
  const bool is_same_either_way = date->has_century && date->first == date->second;
  return order != DateOrder::kUnknown || is_same_either_way ? date->In(order) : std::nullopt;
}

// Of a day, a minute or a second from 1900 to 2099.
std::optional<Moment> FromDigits(double number) {
  for (const double scale : {1e6, 1e2, 1.0}) {
    const double padded = number * scale;
    if (padded < 1900e10 || padded >= 2100e10 || number != std::floor(number)) continue;

    auto digits = static_cast<std::int64_t>(padded);
    Civil time;
    for (int* part : {&time.second, &time.minute, &time.hour, &time.day, &time.month}) {
      *part = static_cast<int>(std::exchange(digits, digits / 100) % 100);
    }
    time.year = static_cast<int>(digits);
    return time.ToMoment();
  }
  return std::nullopt;
}

}  // namespace

std::optional<Moment> ReadTime(std::string_view text, DecimalMark mark) {
  if (const std::optional<Moment> moment = ReadDate(text)) return moment;
  if (const std::optional<double> number = ReadNumber(text, mark)) return ReadTime(*number);
  return std::ranges::count(kNoTime, text) > 0 ? std::optional(Moment{NAN}) : std::nullopt;
}

[[gnu::flatten]] std::optional<Moment> ReadDate(std::string_view text) {
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);

  if (int year = 0; Scanner(text).Digits(4, 4, year)) return ReadYearFirst(Scanner(text));
  if (const std::optional<Moment> moment = ReadYearLast(text)) return moment;
  return ReadNamedMonth(Scanner(text));
}

std::optional<Moment> ReadTime(double number) {
  constexpr std::array kPerSecond{1.0, 1e3, 1e6, 1e9};
  if (std::abs(number) >= 1e20) return std::nullopt;

  const TimeUnit unit = UnitOf(number);
  if (unit == TimeUnit::kDigits) return FromDigits(number);
  return Moment{number / kPerSecond.at(static_cast<std::size_t>(unit))};
}

// 1e11 is the year 5138 in seconds, and 1973 in milliseconds.
std::string InUtc(double seconds) {
  const auto time = static_cast<std::time_t>(std::clamp(seconds, -1e11, 1e11));
  return fmt::format("{:%FT%TZ}", fmt::gmtime(time));
}

std::string InLocalTime(std::int64_t seconds) {
  return absl::FormatTime("%F %T", absl::FromUnixSeconds(seconds), absl::LocalTimeZone());
}

TimeUnit UnitOf(double number) {
  if (FromDigits(number)) return TimeUnit::kDigits;

  const double size = std::abs(number);
  if (size >= 1e17) return TimeUnit::kNanoseconds;
  if (size >= 1e14) return TimeUnit::kMicroseconds;
  return size >= 1e11 ? TimeUnit::kMilliseconds : TimeUnit::kSeconds;
}

std::optional<DateOrder> OrderShownBy(std::string_view text) {
  const std::optional<YearLast> date = YearLast::Of(text);
  return date ? std::optional(date->ShownOrder()) : std::nullopt;
}

std::optional<std::string> WithYearFirst(std::string_view text, DateOrder order) {
  const std::optional<YearLast> written = YearLast::Of(text);
  if (!written || order == DateOrder::kUnknown) return std::nullopt;

  const Civil date = written->Date(order);
  return fmt::format("{:04}-{:02}-{:02}{}", date.year, date.month, date.day, written->rest);
}

}  // namespace efda
