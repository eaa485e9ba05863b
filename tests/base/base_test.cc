#include <fcntl.h>

#include "base/limits.h"
#include "base/options.h"
#include "testing/errors.h"
#include "testing/folder.h"

namespace efda::test {
namespace {

using testing::Pair;

TEST(Text, MustBeShortUtf8) {
  EXPECT_EQ(TextFault("grün 🙂"), std::nullopt);
  EXPECT_EQ(TextFault(std::string(limits::kTextBytes, 'a')), std::nullopt);
  EXPECT_NE(TextFault(std::string(limits::kTextBytes + 1, 'a')), std::nullopt);

  // Stray, cut, overlong, a surrogate, and past the last code point.
  for (const char* text : {"\x80", "a\xc3", "\xc0\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80"}) {
    EXPECT_EQ(TextFault(text), "is not UTF-8");
    EXPECT_EQ(TextFault(Quoted(text)), std::nullopt);
  }
}

TEST(Text, ControlsAndInvalidBytesAreEscaped) {
  EXPECT_EQ(Printable("é\n\x1b[2J\u2028\xffz"), R"(é\u000a\u001b[2J\u2028\xffz)");
  EXPECT_EQ(Quoted(R"(say "hi")"), R"("say \"hi\"")");
}

TEST(Text, ALongQuotationIsCutAndStaysUtf8) {
  std::string text = "a";
  while (text.size() < 5000) text += "é";
  EXPECT_THAT(Quoted(text), testing::EndsWith("...\""));
  EXPECT_EQ(TextFault(Quoted(text)), std::nullopt);
}

TEST(Text, ANumberIsFiniteAndAllOfItsText) {
  EXPECT_EQ(ParseNumber("-2.5e3"), -2500);
  for (const char* text : {"", "1x", "1 ", "1,5", "nan", "inf", "1e999"}) {
    EXPECT_EQ(ParseNumber(text), std::nullopt) << text;
  }
}

TEST(Options, ResolveToTheValuesInForce) {
  Options options("kind", {{"shape", "3.0"}});
  EXPECT_EQ(options.Choice("estimate", {"shrunk", "mle"}), "shrunk");
  EXPECT_EQ(options.Number("shape", 1, 3), 3);
  EXPECT_EQ(options.Number("scale", 1, 3), std::nullopt);
  options.Finish();
  EXPECT_EQ(options.resolved(), (Settings{{"estimate", "shrunk"}, {"shape", "3"}}));
}

TEST(Options, ErrorsSayWhatIsValid) {
  Options options("kind", {{"colour", "red"}, {"shape", "4"}, {"typo", ""}});
  EXPECT_THAT([&] { options.Choice("colour", {"a", "b"}); }, Fails(Cause::kInvalid, "a, b"));
  EXPECT_THAT([&] { options.Number("shape", 1, 3); }, Fails(Cause::kInvalid, "from 1 to 3"));
  EXPECT_THAT([&] { options.Finish(); }, Fails(Cause::kInvalid, "colour, shape"));
}

TEST(Options, AnAssignmentSplitsOutsideBrackets) {
  EXPECT_THAT(SplitAssignment(" age = weibull(shape=3) "), Pair("age", "weibull(shape=3)"));
  EXPECT_THAT(SplitAssignment("f(a=b)=normal"), Pair("f(a=b)", "normal"));
  EXPECT_THAT([] { SplitAssignment("weibull(shape=3)"); }, Fails(Cause::kInvalid));
}

TEST(File, IsWrittenWholeAndPrivate) {
  const Folder folder;
  const std::string large(200'000, '\0');
  WriteFile(folder / "f", std::array<std::string_view, 3>{"a", "", large}, IfExists::kRefuse);
  EXPECT_TRUE(folder.files() == (Files{{"f", "a" + large}}));
  EXPECT_EQ(status(folder / "f").permissions(), std::filesystem::perms(0600));
}

TEST(File, IsReplacedOnlyOnRequest) {
  const Folder folder(Files{{"f", "old"}});
  const std::array<std::string_view, 1> pieces{"new"};
  EXPECT_THAT([&] { WriteFile(folder / "f", pieces, IfExists::kRefuse); },
              Fails(Cause::kUnavailable, "exists"));
  EXPECT_EQ(folder.files(), (Files{{"f", "old"}}));

  WriteFile(folder / "f", pieces, IfExists::kReplace);
  EXPECT_EQ(folder.files(), (Files{{"f", "new"}}));
}

TEST(File, ErrorsNameIt) {
  const Folder folder;
  EXPECT_THAT([&] { ReadFile(folder / "gone"); }, Fails(Cause::kUnavailable, "gone: No such file"));
  EXPECT_THAT([&] { ReadFile(folder.path()); }, Fails(Cause::kUnavailable, folder.path()));
}

TEST(File, ALockLastsUntilItIsClosed) {
  const Folder folder;
  std::optional<File> first(std::in_place, folder / "lock", O_RDWR | O_CREAT);
  const File second(folder / "lock", O_RDWR);
  EXPECT_TRUE(first->TryLock());
  EXPECT_FALSE(second.TryLock());
  first.reset();
  EXPECT_TRUE(second.TryLock());
}

}  // namespace
}  // namespace efda::test
