#include "base/limits.h"
#include "input/reading.h"

namespace efda {
namespace {

TEST(Columns, OptionsChooseTheirUses) {
  const std::string_view text = "id,key,y,w,note\n1,k,a,2,hi\n";
  ReaderOptions options{
      .label_column = "Y", .id_column = "key", .weight_column = "w", .ignored_columns = {"note"}};
  EXPECT_THAT(RowsOf(text, options), ElementsAre("id='1' label:a id:k weight:2"));

  options.unlabelled = true;
  options.id_column = "none";
  EXPECT_THAT(RowsOf(text, options), ElementsAre("id='1' key='k'"));
}

TEST(Columns, ANamedColumnMustExist) {
  EXPECT_THAT(ReadText("x,label\n1,a\n", {.weight_column = "w"}).failure,
              HasSubstr("no column \"w\" in the header; the columns are \"x\", \"label\""));
  EXPECT_THAT(ReadText("{\"x\":1}\n", {.ignored_columns = {"z"}}).failure,
              HasSubstr("no column \"z\""));
}

TEST(Columns, AnExactMatchBeatsOneThatIgnoresCase) {
  EXPECT_THAT(RowsOf("Label,label\nu,a\n"), ElementsAre("Label='u' label:a"));
}

TEST(Columns, AKnownFeatureKeepsItsTypeAndSpelling) {
  const Reading reading =
      ReadText("ZIP,Age\n02134,30\n1,old\n2,young\n",
               {.known_features = {{"zip", ValueType::kCategory}, {"age", ValueType::kNumber}}});
  EXPECT_THAT(reading.rows, ElementsAre("age=30 zip='02134'"));
  EXPECT_THAT(reading.errors, SizeIs(2));
}

TEST(Columns, NamesMustDiffer) {
  EXPECT_THAT(ReadText("x,y, x\n1,2,3\n").failure, HasSubstr("columns 1 and 3 are both named"));
  EXPECT_THAT(ReadText("Label,LABEL\na,b\n").failure, HasSubstr("both named \"label\""));
}

TEST(Columns, AColumnJoinsInFileOrderWithItsFirstValue) {
  const Reading reading = ReadText("late,x\n" + Repeated(",1\n", 2'047) + "oops,1\n5,2\n6,3\n");
  ASSERT_THAT(reading.rows, SizeIs(2'049));
  EXPECT_EQ(reading.rows[2'046], "x=1");
  EXPECT_EQ(reading.rows[2'047], "late=5 x=2");
  EXPECT_THAT(reading.errors, ElementsAre(HasSubstr("2049 late: \"oops\"")));
}

TEST(Columns, GapsInTheFirstRowDoNotSplitTheChunk) {
  EXPECT_THAT(RowsOf("x,label\n,a\n1,b\n"), ElementsAre("x=nan label:a", "x=1 label:b"));
}

std::string WideFile(std::size_t features) {
  std::string header;
  for (std::size_t feature = 0; feature < features; ++feature) {
    header += "x" + std::to_string(feature) + ",";
  }
  return header + "label\n" + Repeated("1,", features) + "a\n";
}

TEST(Columns, FeaturesAreLimited) {
  EXPECT_THAT(RowsOf(WideFile(limits::kFeatures)), SizeIs(1));
  for (const std::size_t features : {limits::kFeatures + 1, 10 * limits::kFeatures}) {
    EXPECT_THAT(ReadText(WideFile(features)).failure, AllOf(HasSubstr("limit"), HasSubstr("4096")));
  }
}

}  // namespace
}  // namespace efda
