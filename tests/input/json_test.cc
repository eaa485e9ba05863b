#include "input/reading.h"

namespace efda {
namespace {

TEST(Json, ReadsEveryKindOfValue) {
  EXPECT_THAT(
      RowsOf(R"({"x": 1e999, "on": true, "c": "\u00e9", "v": [1, null], "Label": 1.0 , "id": 12}
                {"v": [3, 4], "x": NaN, "c": null, "Label": "NA", "id": 12345678901234567890123})"),
      ElementsAre("x=inf on=1 v[0]=1 v[1]=nan c='é' label:1.0 id:12",
                  "x=nan on=nan v[0]=3 v[1]=4 c='' label:NA id:12345678901234567890123"));
}

TEST(Json, KeysMayAppearLate) {
  const std::vector<std::string> rows =
      RowsOf(Repeated("{\"x\":1}\n", 300'000) + R"({"c":"u","label":false})");
  ASSERT_THAT(rows, SizeIs(300'001));
  EXPECT_EQ(rows.front(), "x=1");
  EXPECT_EQ(rows.back(), "x=nan c='u' label:false");
}

TEST(Json, ABadLineCostsOneRow) {
  for (const std::string line :
       {R"({"x": 1)", R"({"x": 1,})", R"({"x": 1} {"x": 2})", R"({"x": 1, "x": 2})", R"({"x": 1x})",
        R"({"x": })", R"({"x": {"y": 1}})", R"({"x": ["u"]})", R"({"x": "one"})", "[1]", "7"}) {
    SCOPED_TRACE(line);
    const Reading reading = ReadText("{\"x\": 5}\n\n" + line + "\n{\"x\": 6}\n");
    EXPECT_THAT(reading.rows, ElementsAre("x=5", "x=6"));
    EXPECT_THAT(reading.errors, ElementsAre(testing::StartsWith("3 ")));
  }
}

TEST(Json, ABadFirstLineDoesNotHideTheFormat) {
  const Reading reading = ReadText("# export\n{\"x\": 5}\n");
  EXPECT_THAT(reading.rows, ElementsAre("x=5"));
  EXPECT_THAT(reading.errors, ElementsAre(HasSubstr("1 : \"# export\" is not")));
}

TEST(Json, IgnoredKeysMayHoldAnything) {
  EXPECT_THAT(RowsOf(R"({"meta": {"a": [1]}, "tags": ["u", {}], "none": [], "x": 1})",
                     {.ignored_columns = {"meta", "tags"}}),
              ElementsAre("x=1"));
}

TEST(Json, ADocumentIsToldApartFromLines) {
  EXPECT_THAT(ReadText(R"([{"x": 1}])").failure, HasSubstr("jq -c '.[]'"));
  EXPECT_THAT(ReadText("{\n  \"x\": 1\n}\n").failure, HasSubstr("jq -c '.'"));
}

}  // namespace
}  // namespace efda
