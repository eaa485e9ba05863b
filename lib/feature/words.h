// Cuts text in any script into words, by Unicode's properties of its characters.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace efda {

struct Word {
  enum class Sort : std::uint8_t {
    kCased,      // Letters and digits, of a script such as Latin or Cyrillic.
    kCaseless,   // Of one such as Thai or Arabic, in which it may be a whole phrase.
    kIdeograph,  // One wide character: Chinese, Japanese or Korean.
    kDigits,
    kSymbol,  // One sign or emoji.
  };

  std::string_view text;
  Sort sort = Sort::kCased;
};

class WordSplitter {
 public:
  // The words of valid UTF-8, in NFKC and without case. Valid until the next call.
  std::span<const Word> Split(std::string_view text);

 private:
  void Fold(std::string_view text);

  std::string folded_;
  std::vector<Word> words_;
};

// The bytes of the first so many characters of a word, each with its marks.
std::size_t PrefixBytes(std::string_view word, std::size_t characters);

}  // namespace efda
