#include "feature/tokenizer.h"

#include <map>

#include <gmock/gmock.h>

#include "value/sparse.h"

namespace efda::test {
namespace {

using testing::ElementsAre;
using testing::FloatNear;
using testing::IsSupersetOf;
using testing::Key;
using testing::Pair;
using testing::UnorderedElementsAre;

const Tokenizer::Source kSource{SeedOf("note")};

// The one row that `add` gives, by name.
template <typename Add>
std::map<std::string, Token> TokensOf(Add add) {
  Tokenizer tokenizer;
  tokenizer.Start(/*names_tokens=*/true);
  add(tokenizer);
  tokenizer.EndRow(0);

  std::map<std::string, Token> named;
  for (const Tokens row : tokenizer.Finish(1)) {
    for (const Token& token : row) {
      EXPECT_TRUE(named.emplace(tokenizer.names()->at(token.key), token).second);
    }
  }
  return named;
}

std::map<std::string, Token> OfText(std::string_view text) {
  return TokensOf([text](Tokenizer& tokenizer) { tokenizer.AddText(kSource, text); });
}

std::vector<std::string> WordsOf(std::string_view text) {
  WordSplitter splitter;
  std::vector<std::string> words;
  for (const Word& word : splitter.Split(text)) words.emplace_back(word.text);
  return words;
}

TEST(Words, FollowUnicode) {
  EXPECT_THAT(WordsOf("Didn’t  PAY £20,\tx2!"),
              ElementsAre("didn't", "pay", "£", "20", ",", "x2", "!"));
  EXPECT_THAT(WordsOf("Maße ﬁn Ｗｉｄｅ e\u0301te\u0301 ΟΔΟΣ"),
              ElementsAre("masse", "fin", "wide", "été", "οδοσ"));
  EXPECT_THAT(WordsOf("vi\u200bag\u00adra\u00a0now"), ElementsAre("viagra", "now"));
  EXPECT_THAT(WordsOf("東京へGO😀😀"), ElementsAre("東", "京", "へ", "go", "😀", "😀"));
  EXPECT_THAT(WordsOf("नमस्ते दुनिया"), ElementsAre("नमस्ते", "दुनिया"));
}

TEST(Words, AreTheSameInALongText) {
  std::string text;
  for (int i = 0; i < 1000; ++i) text += "E\u0301te\u0301 ";
  EXPECT_THAT(WordsOf(text), testing::AllOf(testing::SizeIs(1000), testing::Each("été")));
}

TEST(Tokenizer, GivesWordsPartsAndPairsOnce) {
  EXPECT_THAT(OfText("Lost card, lost 12345"),
              UnorderedElementsAre(Key("lost"), Key("card"), Key(","), Key("12345"),
                                   Key("5 digits"), Key("lost card"), Key("card lost"),
                                   Key("lost 12345"), Key("4 to 7 words long")));
  EXPECT_THAT(OfText("переводы 银行卡 บัตรหาย"),
              IsSupersetOf({Key("пере*"), Key("银行"), Key("行卡"), Key("*บัต*"), Key("*หาย*")}));
}

TEST(Tokenizer, ReadsSparseEntriesAsTheyWereWritten) {
  std::string entries;
  AppendEntry("a b:3\\", 1, entries);
  AppendEntry("17", -0.25, entries);
  entries += " http://x 0:0 twice twice";

  const auto tokens =
      TokensOf([&](Tokenizer& tokenizer) { tokenizer.AddSparse(kSource, entries); });
  EXPECT_THAT(tokens, UnorderedElementsAre(Key("a b:3\\"), Key("17 < 0"), Key("http://x"),
                                           Key("twice"), Key("sum of 4 to 8")));
  EXPECT_THAT(tokens.at("twice").value / tokens.at("http://x").value,
              FloatNear(std::asinh(2.0F) / std::asinh(1.0F), 1e-6));
}

// Stored models hold these. Each is the top 52 bits of XXH3, worked out with its Python package.
TEST(Tokenizer, KeysNeverChange) {
  std::map<std::string, std::uint64_t> keys;
  for (const auto& [name, token] : TokensOf([](Tokenizer& tokenizer) {
         tokenizer.AddText(kSource, "Refund 42 ภาษา");
         tokenizer.AddLevel(kSource, "TRUE");
         tokenizer.AddSparse(kSource, "7:-3");
         tokenizer.AddTime(kSource, {.seconds = 1'709'303'400, .zone = -3600});
       })) {
    keys[name] = token.key;
  }
  EXPECT_THAT(
      keys,
      IsSupersetOf({Pair("refund", 0xe8a9e403cd887ULL), Pair("refu*", 0xcb0e9c1ef3bdULL),
                    Pair("refund 42", 0xcc475b82cbff4ULL), Pair("2 digits", 0x7d2e01834f352ULL),
                    Pair("*ภา*", 0xf949d28bfb24aULL), Pair("2 to 3 words long", 0xca0fe616476f3ULL),
                    Pair("TRUE", 0x99d7f2f8324d3ULL), Pair("7 < 0", 0x2582a256945ddULL),
                    Pair("hour 13", 0xc41369ca76f4fULL), Pair("Friday", 0x49bfd6d1abcb0ULL),
                    Pair("March", 0xcfaeb1c302767ULL), Pair("2024-03-01", 0xca4ab7ba8efe5ULL),
                    Pair("2024-03-01T13", 0x63c3318572999ULL)}));
}

}  // namespace
}  // namespace efda::test
