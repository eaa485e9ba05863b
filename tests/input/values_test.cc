#include "input/reading.h"

namespace efda {
namespace {

TEST(Values, NumbersKeepEveryDigit) {
  EXPECT_THAT(RowsOf("x\n0.30000000000000004\n+7\n\u22123\n1e200\n1e999\n-inf\nTRUE\nfalse\n"),
              ElementsAre("x=0.30000000000000004", "x=7", "x=-3", "x=1e+200", "x=inf", "x=-inf",
                          "x=1", "x=0"));
}

TEST(Values, MarkersAreMissing) {
  for (const std::string marker : {"", "NA", "N/A", "NaN", "null", "?"}) {
    const std::string text = "id,x,c,label\ne1,1,u,0\ne2" + Repeated("," + marker, 3);
    EXPECT_THAT(RowsOf(text), ElementsAre("x=1 c='u' label:0 id:e1", "x=nan c='' label: id:e2"));
  }
}

TEST(Values, AMarkerInQuotesIsTextExceptAmongNumbers) {
  EXPECT_THAT(RowsOf("x,c,label\n\"NA\",\"NA\",\"NA\"\nNone,None,a\n1,DE,b\n"),
              ElementsAre("x=nan c='NA' label:NA", "x=nan c='None' label:a", "x=1 c='DE' label:b"));
}

TEST(Values, ATypoCostsOneRowEvenIfItComesFirst) {
  const Reading reading = ReadText("x,label\n1o,a\n2,b\n");
  EXPECT_THAT(reading.rows, ElementsAre("x=2 label:b"));
  EXPECT_THAT(reading.errors, ElementsAre(HasSubstr("2 x: \"1o\" is not a number")));
}

TEST(Values, MostlyTextMakesCategories) {
  EXPECT_THAT(RowsOf("c\n07\nA\nB\n"), ElementsAre("c='07'", "c='A'", "c='B'"));
}

TEST(Values, OtherNumbersSettleTheDecimalMark) {
  EXPECT_THAT(RowsOf("x;y\n1,234;0,5\n"), ElementsAre("x=1.234 y=0.5"));
  EXPECT_THAT(RowsOf("x;y\n1.234;0.5\n"), ElementsAre("x=1.234 y=0.5"));
  EXPECT_THAT(RowsOf("x,y\n1.234,5\n"), ElementsAre("x=1.234 y=5"));
}

TEST(Values, AmbiguousNumbersAreNotGuessed) {
  for (const std::string_view text :
       {"x,y\n\"1,234\",5\n", "x;y\n1,234;5\n0.5;5\n", "x;y\n1.234;5\n0,5;5\n", "x;y\n1.234;5\n"}) {
    EXPECT_THAT(ReadText(text).errors, ElementsAre(HasSubstr("is ambiguous; write 1234"))) << text;
  }
}

TEST(Values, OtherNumbersShowThousands) {
  EXPECT_THAT(RowsOf("x;y\n1,234;0.5\n"), ElementsAre("x=1234 y=0.5"));
  EXPECT_THAT(RowsOf("x;y\n1.234;0,5\n"), ElementsAre("x=1234 y=0.5"));
  EXPECT_THAT(RowsOf("x\tl\n1,234\t1\n2,000.5\t1\n"), ElementsAre("x=1234 l=1", "x=2000.5 l=1"));
  EXPECT_THAT(RowsOf(R"({"x": 1.234, "y": "0,5"})"), ElementsAre("x=1.234 y=0.5"));
}

TEST(Values, FormattedNumbersAreNumbers) {
  EXPECT_THAT(RowsOf("a\tb\tc\td\te\n$5\t15%\t1,234.5\t(7)\t1\n1\t1\t1\t1\t-\n"),
              ElementsAre("a=5 b=0.15 c=1234.5 d=-7 e=1", "a=1 b=1 c=1 d=1 e=nan"));
  EXPECT_THAT(RowsOf("host,day\n10.0.0.1,2024-05-01\n"),
              ElementsAre("host='10.0.0.1' day='2024-05-01'"));
}

TEST(Values, ColumnsAreSentWithTheirTypes) {
  using enum TextColumn::Type;
  const Reading reading = ReadText("a,b,c,d,e\nwhere is my card,2024-03-01,1:2 5:3,007,7\n",
                                   {.known_features = {{"e", ValueType::kText}}});
  std::vector<TextColumn::Type> types;
  for (const TextColumn& column : reading.chunks.at(0).batch.categories)
    types.push_back(column.type);
  EXPECT_THAT(types, ElementsAre(kText, kTime, kSparse, kCategory, kText));
}

std::vector<double> TimesOf(const std::string& cells, DateOrder order = DateOrder::kUnknown) {
  const Reading reading = ReadText("t\n" + cells, {.time_column = "t", .date_order = order});
  return reading.chunks.at(0).batch.times;
}

TEST(Values, TheTimeColumnHasOneUnit) {
  EXPECT_THAT(TimesOf("1700000000500\n1700000060000\n"), ElementsAre(1.7e9 + 0.5, 1.7e9 + 60));
  EXPECT_THAT(TimesOf("19700102\n19700103\n"), ElementsAre(86'400, 172'800));
  EXPECT_THAT(TimesOf("5\n20240301\n1700000000000\n"), ElementsAre(5, 20'240'301, 1.7e12));
  EXPECT_THAT(TimesOf("1700000000000\n1700000001\n1700000002000\n"), ElementsAre(1.7e9, 1.7e9 + 2));
}

TEST(Values, OtherDatesOrAnOptionSettleTheOrder) {
  EXPECT_THAT(TimesOf("02/01/1970\n13/01/1970\n"), ElementsAre(86'400, 12 * 86'400));
  EXPECT_THAT(TimesOf("01/02/1970\n", DateOrder::kMonthFirst), ElementsAre(86'400));
  EXPECT_THAT(ReadText("t\n01/02/1970\n", {.time_column = "t"}).errors,
              ElementsAre(HasSubstr("is ambiguous; give --date-order")));
  EXPECT_THAT(RowsOf("d\n1/2/2024\n1/13/2024\n"), ElementsAre("d='2024-01-02'", "d='2024-01-13'"));
}

TEST(Values, AMissingWeightIsOne) {
  const Reading reading = ReadText("x,w\n1,0\n2,\n3,2.5\n4,heavy\n", {.weight_column = "w"});
  EXPECT_THAT(reading.rows, ElementsAre("x=1 weight:0", "x=2 weight:1", "x=3 weight:2.5"));
  EXPECT_THAT(reading.errors, ElementsAre(HasSubstr("5 w: \"heavy\"")));
}

TEST(Values, EachChunkHasItsOwnDictionary) {
  const Reading reading = ReadText("label,c\na,u\nb,u\na,u\nb,v\n", {.chunk_rows = 3});
  ASSERT_THAT(reading.chunks, SizeIs(2));
  EXPECT_THAT(reading.chunks[0].batch.labels.values, ElementsAre("a", "b"));
  EXPECT_THAT(reading.chunks[0].batch.labels.codes, ElementsAre(0, 1, 0));
  EXPECT_THAT(reading.chunks[1].batch.categories.at(0).values, ElementsAre("v"));
}

}  // namespace
}  // namespace efda
