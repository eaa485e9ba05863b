#include <fmt/core.h>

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
        R"({"x": })", R"({"x": {"y": }})", R"({"x": "one"})", "[1]", "7"}) {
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

TEST(Json, NestedKeysJoinWithADot) {
  EXPECT_THAT(RowsOf(R"({"a": {"b": {"c": 1}, "g": [[1], [2]], "y": "u"}, "none": {}}
                        {"a.b.c": 2, "a": null})",
                     {.label_column = "a.y"}),
              ElementsAre("a.b.c=1 a.g[0][0]=1 a.g[1][0]=2 label:u",
                          "a.b.c=2 a.g[0][0]=nan a.g[1][0]=nan label:"));
}

TEST(Json, ALabelIsOneValue) {
  EXPECT_THAT(ReadText(R"({"x": 1, "label": ["u"]})").errors, ElementsAre(HasSubstr("is a list")));
}

TEST(Json, NestingIsLimited) {
  for (const std::string& deep : {Repeated(R"({"a":)", 50'000) + "1" + Repeated("}", 50'000),
                                  Repeated("[", 50'000) + Repeated("]", 50'000)}) {
    const Reading reading = ReadText("{\"x\":1}\n{\"a\":" + deep + "}\n");
    EXPECT_THAT(reading.rows, ElementsAre("x=1"));
    EXPECT_THAT(reading.errors, ElementsAre(HasSubstr("nested more than 32 deep")));
  }
}

TEST(Json, AListOfMoreThanNumbersIsABag) {
  EXPECT_THAT(
      RowsOf(R"({"t": ["a", "b c", null, 7]}
                        {"t": []}
                        {"t": [8]}
                        {"t": [{"say": "hi you", "price": 2.5, "shop_id": 7}]})"),
      ElementsAre(R"(t='a b\ c 7')", "t=''", "t='8'", "t='say=hi say=you price:2.5 shop_id=7'"));
  EXPECT_THAT(ReadText(R"({"x": ["u"]})", {.known_features = {{"x", ValueType::kNumber}}}).errors,
              ElementsAre(HasSubstr("takes a single value")));
}

TEST(Json, ASparseFeatureTakesAnObjectOrIndices) {
  EXPECT_THAT(RowsOf("{\"s\": {\"cat\": 2, \"dog\": 1}}\n{\"s\": [3, 17]}\n",
                     {.known_features = {{"s", ValueType::kSparse}}}),
              ElementsAre("s='cat:2 dog'", "s='3 17'"));
}

TEST(Json, KeysThatAreValuesArePooled) {
  std::string text;
  for (int row = 0; row < 20'000; ++row) {
    text += fmt::format(R"({{"x": 1, "n": {{"w{0}": 2}}, "k{0}": 3, "label": "a"}})", row) + '\n';
  }
  const std::vector<std::string> rows = RowsOf(text);
  ASSERT_THAT(rows, SizeIs(20'000));
  EXPECT_EQ(rows.back(), "x=1 n='w19999:2' *='k19999:3' label:a");
}

TEST(Json, KeysThatComeLateArePooledToo) {
  std::string text = Repeated("{\"n\": {\"a\": 1}}\n", 200'000);
  for (int row = 0; row < 20'000; ++row) text += fmt::format("{{\"n\": {{\"w{}\": 2}}}}\n", row);

  const std::vector<std::string> rows = RowsOf(text);
  ASSERT_THAT(rows, SizeIs(220'000));
  EXPECT_THAT(rows.back(), testing::EndsWith("n='w19999:2'"));
}

TEST(Json, ObjectsMayBeInAnArrayOrSpreadOverLines) {
  using Lines = std::vector<std::uint64_t>;
  for (const auto& [text, lines] : std::vector<std::pair<std::string, Lines>>{
           {R"([{"x":1,"c":"],\"{"},{"x":2}])", {1, 2}},
           {"\xef\xbb\xbf[\r\n {\r\n  \"x\": 1, \"c\": \"],\\\"{\"\r\n },\r\n {\"x\": 2}\r\n]\r\n",
            {2, 5}},
           {"[{\"x\":1,\"c\":\"],\\\"{\"}\n,{\"x\":2}]\n[]", {1, 2}},
           {"{\n \"x\": 1, \"c\": \"],\\\"{\"\n}\n{\n \"x\": 2\n}", {1, 4}}}) {
    SCOPED_TRACE(text);
    EXPECT_THAT(RowsOf(text), ElementsAre("x=1 c='],\"{'", "x=2 c=''"));
    EXPECT_EQ(ReadText(text).chunks.at(0).lines, lines);
  }
  EXPECT_THAT(RowsOf("[]"), IsEmpty());
  EXPECT_THAT(RowsOf("[a],[b]\n1,2\n"), ElementsAre("[a]=1 [b]=2"));
  EXPECT_THAT(ReadText(R"([{"x":1},{"x":)").errors, SizeIs(1));
}

TEST(Json, AnArrayMayBeLongerThanALine) {
  const std::string object = R"({"c":")" + std::string(1000, 'u') + "\"}";
  EXPECT_THAT(RowsOf("[" + Repeated(object + ",", 20'000) + object + "]"), SizeIs(20'001));
}

TEST(Json, ARemarkAboveAnArrayIsNamed) {
  EXPECT_THAT(ReadText("// export\n[\n{\"x\": 1}\n]\n").failure, HasSubstr("remove that line"));
}

TEST(Json, AnObjectForEachColumnIsNamed) {
  EXPECT_THAT(ReadText(R"({"x":{"0":1,"1":2},"label":{"0":"a","1":"b"}})").failure,
              HasSubstr("records"));
}

}  // namespace
}  // namespace efda
