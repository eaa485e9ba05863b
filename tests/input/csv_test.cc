#include "input/reading.h"

namespace efda {
namespace {

TEST(Csv, GivesTheSameRowsHoweverTheFileWasSaved) {
  for (const std::string_view text : {
           "x,city,label\n1.5,Oslo,a\n-2,Rome,b\n",
           "x,city,label\n1.5,Oslo,a\n-2,Rome,b",
           "x\tcity\tlabel\n1.5\tOslo\ta\n-2\tRome\tb\n",
           "x|city|label\n1.5|Oslo|a\n-2|Rome|b\n",
           "x;city;label\n1,5;Oslo;a\n-2;Rome;b\n",
           "x,city,label\n\"1,5\",Oslo,a\n-2,Rome,b\n",
           "sep=;\nx;city;label\n1.5;Oslo;a\n-2;Rome;b\n",
           "\xef\xbb\xbfx,city,label\r\n1.5,Oslo,a\r\n-2,Rome,b\r\n",
           "x,city,label\n1.5,Oslo,a\nx,city,label\n-2,Rome,b\n",
           "x,city,label\n1.5,Oslo,a\n\xef\xbb\xbf\"x\",\"city\",\"label\"\n-2,Rome,b\n",
           "x,city,label\r1.5,Oslo,a\r-2,Rome,b\r",
           "\"x\",\"city\",\"label\"\n\"1.5\",\"Oslo\",\"a\"\n\"-2\",\"Rome\",\"b\"\n",
           "\n\nx,city,label\n\n1.5,Oslo,a\n,,\n  \n-2,Rome,b\n,,\n",
           "Visits\n\nx,city,label\n1.5,Oslo,a\n-2,Rome,b\n",
           "Visits,,\nYear:,2024,\nx,city,label\n1.5,Oslo,a\n-2,Rome,b\n",
           "Visits, by city, in May\nx,city,label\n1.5,Oslo,a\n-2,Rome,b\n",
           " x , city , LABEL \n 1.5 , \"Oslo\" , a\u00a0\n-2, Rome, b\n",
           ",x,city,label\n0,1.5,Oslo,a\n1,-2,Rome,b\n",
           "x,city,label,\n1.5,Oslo,a,\n-2,Rome,b,\n",
           "x,city,label\n1.5,Oslo,a,\n-2,Rome,b,\n",
           "x,city,label,\n1.5,Oslo,a\n-2,Rome,b\n",
       }) {
    SCOPED_TRACE(text);
    EXPECT_THAT(RowsOf(text), ElementsAre("x=1.5 city='Oslo' label:a", "x=-2 city='Rome' label:b"));
  }
}

TEST(Csv, FindsTheHeaderWithoutALabelColumn) {
  EXPECT_THAT(RowsOf("Title\nx;y\n1,5;2,5\n"), ElementsAre("x=1.5 y=2.5"));
  EXPECT_THAT(RowsOf("x\n1\n2\n"), ElementsAre("x=1", "x=2"));
  EXPECT_THAT(RowsOf("x,smokes\n1,y\n", {.label_column = "y", .unlabelled = true}),
              ElementsAre("x=1 smokes='y'"));
}

TEST(Csv, QuotesHoldSeparatorsQuotesAndLineBreaks) {
  const Reading reading = ReadText("note,label\r\n\"a,\"\"b\"\"\r\nc\",x\r\n\r\n5\" disk,y\r\n");
  EXPECT_THAT(reading.rows, ElementsAre("note='a,\"b\"\nc' label:x", "note='5\" disk' label:y"));
  EXPECT_THAT(reading.chunks.at(0).lines, ElementsAre(2, 5));
}

TEST(Csv, AStrayQuoteCostsOneRow) {
  const Reading reading = ReadText("x,label\n1,\"a\n2,\"b\"\n3,\"c\n4,d\n");
  EXPECT_THAT(reading.rows, ElementsAre("x=2 label:b", "x=4 label:d"));
  EXPECT_THAT(reading.errors, ElementsAre(HasSubstr("2 : the quote"), HasSubstr("4 : the quote")));
}

TEST(Csv, ARowOfAnotherWidthCostsOneRow) {
  const Reading reading = ReadText("x,label\n1\n1,5,\n2,a\n3,b\n");
  EXPECT_THAT(reading.rows, ElementsAre("x=2 label:a", "x=3 label:b"));
  EXPECT_THAT(reading.errors, ElementsAre(HasSubstr("2 : the row has 1 cell but the header has 2"),
                                          HasSubstr("3 : the row has 3 cells")));
}

TEST(Csv, AValueWithoutAColumnNameIsReported) {
  EXPECT_THAT(ReadText("x,,label\n1,7,a\n").errors,
              ElementsAre(HasSubstr("\"7\" is in column 2, which has no name")));
  EXPECT_THAT(ReadText("x,label\nr1,1,a\n").errors, ElementsAre(HasSubstr("has 3 cells")));
}

TEST(Csv, NeedsAHeader) {
  EXPECT_THAT(ReadText("1.5,2,a\n3,4,b\n").failure, HasSubstr("no header: line 1"));
  EXPECT_THAT(ReadText("red,yes\nblue,no\nred,no\n").failure, HasSubstr("no header"));
  EXPECT_THAT(ReadText("\n\n").failure, HasSubstr("is empty"));
  EXPECT_THAT(RowsOf("x,label\n"), IsEmpty());
}

TEST(Csv, ASecondHeaderMustKeepTheOrder) {
  EXPECT_THAT(ReadText("x,y,label\n1,2,a\ny,x,label\n2,1,a\n").failure, HasSubstr("another order"));
}

TEST(Csv, NumbersMayNameColumns) {
  EXPECT_THAT(RowsOf("0,1,label\n5,6,a\n"), ElementsAre("0=5 1=6 label:a"));
  EXPECT_THAT(RowsOf("0\n5\n", {.known_features = {{"0", ValueType::kNumber}}}),
              ElementsAre("0=5"));
}

TEST(Csv, NamesSpacesBetweenColumns) {
  EXPECT_THAT(ReadText("x  y label\n1 2 a\n3 4 b\n").failure, HasSubstr("spaces between"));
  EXPECT_THAT(ReadText("x y class\n1 2 0\n3 4 1\n").failure, HasSubstr("spaces between"));
  EXPECT_EQ(ReadText("home town\nNew York\nSan Jose\n").failure, "");
}

TEST(Csv, NamesOtherKindsOfFile) {
  using namespace std::string_view_literals;
  EXPECT_THAT(ReadText("\xff\xfex\0\n\0"sv).failure, HasSubstr("UTF-16"));
  EXPECT_THAT(ReadText("PK\3\4\0\0"sv).failure, HasSubstr("zip archive"));
  EXPECT_THAT(ReadText("BZh91AY&SY\0"sv).failure, HasSubstr("bzip2 -dc"));
  EXPECT_THAT(ReadText("\3757zXZ\0"sv).failure, HasSubstr("xz -dc"));
  EXPECT_THAT(ReadText("\x28\xb5\x2f\xfd\0"sv).failure, HasSubstr("zstd -dc"));
  EXPECT_THAT(ReadText("PAR1\x15\4\x15"sv).failure, HasSubstr("read_parquet"));
  EXPECT_THAT(ReadText("a\0b"sv).failure, HasSubstr("save it as CSV"));
  EXPECT_THAT(ReadText("ann\xe9\x65,label\n1,a\n").failure, HasSubstr("is not UTF-8"));
}

}  // namespace
}  // namespace efda
