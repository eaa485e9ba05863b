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
       {"x,y\n\"1,234\",5\n", "x;y\n1,234;0.5\n", "x;y\n1.234;0,5\n", "x;y\n1.234;5\n"}) {
    EXPECT_THAT(ReadText(text).errors, ElementsAre(HasSubstr("is ambiguous; write 1234"))) << text;
  }
}

TEST(Values, FormattedNumbersDoNotBecomeCategories) {
  for (const std::string number : {"$5", "15%", "1,234.5", "1.234,5", "1,234,567", "1 234 €"}) {
    EXPECT_THAT(ReadText("x\tlabel\n" + number + "\ta\n").errors,
                ElementsAre(HasSubstr("is not a plain number")));
  }
  EXPECT_THAT(RowsOf("host,day\n10.0.0.1,2024-05-01\n"),
              ElementsAre("host='10.0.0.1' day='2024-05-01'"));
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
