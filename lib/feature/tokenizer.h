// Turns rows' values into tokens. Stored models hold the keys that it makes, so any change to a key
// is a change of format: tests/feature/tokenizer_test.cc pins them.
#pragma once

#include <vector>

#include "feature/token.h"
#include "feature/words.h"
#include "value/time.h"

namespace efda {

// Of a feature's name. Its tokens' keys start from this.
std::uint64_t SeedOf(std::string_view feature);

std::uint64_t KeyOfLevel(std::uint64_t seed, std::string_view level);

class Tokenizer {
 public:
  // Whose value is added.
  struct Source {
    std::uint64_t seed = 0;
    std::uint16_t feature = 0;
  };

  // Starts on new rows. To name their tokens is slow.
  void Start(bool names_tokens);

  // Each adds to the current row. A text is valid UTF-8, and not empty.
  void AddLevel(Source source, std::string_view level);
  void AddWordsOfLevel(Source source, std::string_view level);
  void AddText(Source source, std::string_view text, Token::Role role = Token::Role::kTerm);
  void AddTime(Source source, Moment moment);
  void AddSparse(Source source, std::string_view entries);

  // Rows that were skipped have no tokens.
  void EndRow(std::size_t row);

  // Both are valid until the next Start(). No rows, if none has a token.
  std::span<const Tokens> Finish(std::size_t rows);
  [[nodiscard]] const TokenNames* names() const { return names_tokens_ ? &names_ : nullptr; }

 private:
  template <typename Name>
  void Add(std::uint64_t key, Name name, float value = 1);
  void AddParts(const Word& word);
  void JoinRepeats(std::size_t first);
  void Normalise(std::size_t first);

  Source source_;
  Token::Role role_ = Token::Role::kTerm;
  std::vector<Token> tokens_;
  std::vector<std::size_t> ends_;
  std::vector<Tokens> rows_;
  std::vector<std::uint32_t> places_;  // A hash table, to find repeats.
  WordSplitter splitter_;
  bool names_tokens_ = false;
  TokenNames names_;
};

}  // namespace efda
