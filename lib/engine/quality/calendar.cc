#include "engine/quality/calendar.h"

#include <algorithm>
#include <array>

#include <absl/strings/ascii.h>
#include <absl/time/civil_time.h>

namespace efda {
namespace {

// These must be the whole name: "logins_per_day" is a measurement.
constexpr auto kCalendarUnits = std::to_array<std::string_view>(
    {"hour", "day", "dow", "wday", "week", "month", "quarter", "season", "year", "date"});

constexpr auto kCalendarEndings =
    std::to_array<std::string_view>({"weekday", "isweekend", "timeofday", "hourofday", "dayofweek",
                                     "dayofmonth", "dayofyear", "weekofyear", "monthofyear"});

constexpr auto kDaysAndMonths = std::to_array<std::string_view>(
    {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday", "january",
     "february", "march", "april", "may", "june", "july", "august", "september", "october",
     "november", "december"});

bool IsCalendarName(std::string_view name) {
  std::string letters = absl::AsciiStrToLower(std::string(name.substr(name.rfind('.') + 1)));
  std::erase_if(letters, [](unsigned char c) { return c == '_' || c == '-' || c == ' '; });
  return std::ranges::count(kCalendarUnits, letters) > 0 ||
         std::ranges::any_of(kCalendarEndings, [&](auto end) { return letters.ends_with(end); });
}

// A level that was erased is empty.
bool IsCalendarLevel(const std::string& level) {
  const std::string lower = absl::AsciiStrToLower(level);
  const auto is_meant = [&](std::string_view whole) { return whole.starts_with(lower); };
  absl::CivilDay day;
  return level.empty() || (level.size() >= 3 && std::ranges::any_of(kDaysAndMonths, is_meant)) ||
         absl::ParseCivilTime(level, &day);
}

}  // namespace

bool FollowsCalendar(const Schema& schema, const Feature& feature) {
  if (IsCalendarName(feature.name)) return true;
  if (!feature.categorical()) return false;

  const std::vector<std::string>& levels = schema.levels(feature.column).texts();
  return !levels.empty() && std::ranges::all_of(levels, IsCalendarLevel);
}

}  // namespace efda
