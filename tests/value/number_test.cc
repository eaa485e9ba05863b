#include "value/number.h"

#include <cmath>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

namespace efda {
namespace {

TEST(Number, IsReadAsPeopleWriteIt) {
  const std::vector<std::pair<const char*, double>> cases = {{"1,234.50", 1234.5},
                                                             {"1.234,50", 1234.5},
                                                             {"1 234,5", 1234.5},
                                                             {"1'234.5", 1234.5},
                                                             {"1,234,567", 1234567},
                                                             {"1.234.567", 1234567},
                                                             {"1,23,456", 123456},
                                                             {"1\u202f234", 1234},
                                                             {"$5.00", 5},
                                                             {"-$5", -5},
                                                             {"$-5", -5},
                                                             {"5,50 €", 5.5},
                                                             {"R$ 7", 7},
                                                             {"55%", 0.55},
                                                             {"12,3 %", 0.123},
                                                             {"-1.1%", -0.011},
                                                             {"(5)", -5},
                                                             {"($1,234.50)", -1234.5},
                                                             {"$(5)", -5},
                                                             {"5-", -5},
                                                             {"\u22125", -5},
                                                             {"+25e-1", 2.5},
                                                             {"0,125", 0.125},
                                                             {"TRUE", 1}};
  for (const auto& [text, value] : cases) {
    for (const DecimalMark mark :
         {DecimalMark::kPoint, DecimalMark::kComma, DecimalMark::kUnknown}) {
      EXPECT_EQ(ReadNumber(text, mark), value) << text;
    }
    EXPECT_TRUE(LooksNumeric(text)) << text;
  }
}

TEST(Number, ATypoIsNone) {
  for (const char* text :
       {"1o", "1,23.4", "12,34,5", "1.2.3", "1,234,56", "--5", "+-5", "-5-", "(-5)", "(5", "$", "%",
        "$5%", "5 5", "12 kg", "1,234 567", "2024-03", "()"}) {
    EXPECT_EQ(ReadNumber(text, DecimalMark::kPointWithGroups), std::nullopt) << text;
    EXPECT_NE(NumberFault(text).find("is not a number"), std::string::npos) << text;
  }
}

TEST(Number, ADashIsMissing) {
  for (const char* text : {"-", "\u2013", "\\N", ""}) {
    EXPECT_TRUE(std::isnan(ReadNumber(text, DecimalMark::kPoint).value_or(0))) << text;
  }
}

TEST(Number, OneGroupNeedsEvidence) {
  EXPECT_EQ(ReadNumber("1,234", DecimalMark::kPoint), std::nullopt);
  EXPECT_EQ(ReadNumber("1.234", DecimalMark::kUnknown), std::nullopt);
  EXPECT_EQ(ReadNumber("1,234", DecimalMark::kComma), 1.234);
  EXPECT_EQ(ReadNumber("1,234", DecimalMark::kPointWithGroups), 1234);
  EXPECT_EQ(ReadNumber("1.234", DecimalMark::kCommaWithGroups), 1234);
  EXPECT_EQ(ReadNumber("$1,234", DecimalMark::kPoint), 1234);
}

TEST(Number, ShowsItsMark) {
  EXPECT_EQ(MarkShownBy("0.125"), DecimalMark::kPoint);
  EXPECT_EQ(MarkShownBy("2,5 €"), DecimalMark::kComma);
  EXPECT_EQ(MarkShownBy("1,234.5"), DecimalMark::kPointWithGroups);
  EXPECT_EQ(MarkShownBy("1,234,567"), DecimalMark::kPointWithGroups);
  EXPECT_EQ(MarkShownBy("1 234,5"), DecimalMark::kCommaWithGroups);
  for (const char* text : {"1,234", "1.234", "12", "a.b"}) {
    EXPECT_EQ(MarkShownBy(text), DecimalMark::kUnknown) << text;
  }
}

}  // namespace
}  // namespace efda
