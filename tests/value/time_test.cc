#include "value/time.h"

#include <cmath>
#include <utility>

#include <absl/time/time.h>
#include <gtest/gtest.h>

namespace efda {
namespace {

constexpr double kMidnight = 1'710'288'000;  // That at the start of 13 March 2024.
constexpr double kHalfPastTwo = kMidnight + 14.5 * 3600;

double SecondsOf(std::string_view text) { return ReadTime(text).value_or(Moment{-1}).seconds; }

TEST(Time, HasManyForms) {
  for (const char* text : {"2024-03-13T14:30:00Z",
                           "2024-03-13 14:30",
                           "2024/3/13 2:30 PM",
                           "2024.03.13 14:30:00",
                           "20240313T143000Z",
                           "2024-03-13 14:30:00.000 UTC",
                           "2024-03-13 14:30:00 +0000 UTC",
                           "Wed, 13 Mar 2024 14:30:00 GMT",
                           "[13/Mar/2024:14:30:00 +0000]",
                           "Wed Mar 13 14:30:00 2024",
                           "Wed Mar 13 14:30:00 +0000 2024",
                           "Wed Mar 13 14:30:00 UTC 2024",
                           "13.03.2024 14:30",
                           "March 13th, 2024 at 2:30pm",
                           "13/03/2024 14:30",
                           "3/13/24 14:30",
                           "1710340200",
                           "1710340200000",
                           "1710340200000000",
                           "1710340200000000000",
                           "20240313143000"}) {
    EXPECT_EQ(SecondsOf(text), kHalfPastTwo) << text;
  }
  for (const char* text : {"2024-03-13", "20240313", "13-Mar-24", "13 March 2024",
                           "2024-03-12T24:00", "2024-03-13 12:00 AM"}) {
    EXPECT_EQ(SecondsOf(text), kMidnight) << text;
  }
  EXPECT_EQ(SecondsOf("2024-03-13 14:30:00,25"), kHalfPastTwo + 0.25);
}

TEST(Time, KeepsItsZone) {
  for (const auto& [text, zone] :
       {std::pair("2024-03-13T20:00:00+05:30", 19'800),
        {"2024-03-13 09:30:00-05", -18'000},
        {"13 Mar 2024 06:30 PST", -28'800},
        {"2024-03-13T15:30+01:00[Europe/Oslo]", 3'600},
        {"Wed Mar 13 2024 15:30:00 GMT+0100 (Central European Time)", 3'600}}) {
    EXPECT_EQ(SecondsOf(text), kHalfPastTwo) << text;
    EXPECT_EQ(ReadTime(text).value_or(Moment()).zone, zone) << text;
  }
}

TEST(Time, AgreesWithAbseil) {
  for (std::int64_t seconds = -2'000'000'000; seconds < 4'000'000'000; seconds += 9'999'991) {
    for (const char* format : {absl::RFC3339_full, absl::RFC1123_full}) {
      const std::string text =
          absl::FormatTime(format, absl::FromUnixSeconds(seconds), absl::FixedTimeZone(-12'600));
      ASSERT_EQ(SecondsOf(text), seconds) << text;
    }
  }
}

TEST(Time, IsNeverGuessed) {
  for (const char* text : {"01/03/2024", "24/03/01", "2023-02-29", "2024-13-01", "2024-03-13T25:00",
                           "2024-03-13 14:30 IST", "2024-03-13x", "March 2024", "may", "1.2.24",
                           "14:30", "2024-03", "inf", "2024-03-13T14:30+25:00"}) {
    EXPECT_FALSE(ReadTime(text)) << text;
  }
  for (const char* text : {"", "NaT", "-", "0000-00-00"}) EXPECT_TRUE(std::isnan(SecondsOf(text)));
}

TEST(Time, SmallNumbersAreSeconds) {
  for (const double number : {0.0, -5.0, 45'352.5, 20'241'301.0}) {
    EXPECT_EQ(ReadTime(number).value_or(Moment{-1}).seconds, number);
  }
}

TEST(Time, AnOrderSettlesADate) {
  EXPECT_EQ(OrderShownBy("01/03/2024"), DateOrder::kUnknown);
  EXPECT_EQ(OrderShownBy("2024-03-01"), std::nullopt);
  EXPECT_EQ(WithYearFirst("01/03/2024 9:05", DateOrder::kDayFirst), "2024-03-01 9:05");
  EXPECT_EQ(WithYearFirst("1/3/24", DateOrder::kMonthFirst), "2024-01-03");
}

}  // namespace
}  // namespace efda
