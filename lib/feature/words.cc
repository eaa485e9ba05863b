#include "feature/words.h"

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <new>
#include <optional>

#include <absl/strings/ascii.h>
#include <utf8proc.h>

namespace efda {
namespace {

using Sort = Word::Sort;

// Normalisation takes time with the square of a run of marks, so it gets a piece at a time.
constexpr std::size_t kPieceBytes = 512;

bool IsAscii(char byte) { return static_cast<unsigned char>(byte) < 0x80; }

const utf8proc_uint8_t* BytesOf(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

struct Character {
  std::size_t bytes = 1;
  std::optional<Sort> sort;  // None for white space, controls and marks.
  bool is_mark = false;
};

Character OfAscii(char byte) {
  if (absl::ascii_isalpha(byte)) return {.sort = Sort::kCased};
  if (absl::ascii_isdigit(byte)) return {.sort = Sort::kDigits};
  return absl::ascii_ispunct(byte) ? Character{.sort = Sort::kSymbol} : Character();
}

Character FirstOf(std::string_view text) {
  if (IsAscii(text[0])) return OfAscii(text[0]);

  utf8proc_int32_t point = 0;
  const auto bytes = static_cast<std::size_t>(
      std::max<utf8proc_ssize_t>(utf8proc_iterate(BytesOf(text), std::ssize(text), &point), 1));
  const std::string_view category = utf8proc_category_string(point);
  switch (category[0]) {
    case 'L':
      if (utf8proc_charwidth(point) == 2) return {bytes, Sort::kIdeograph};
      return {bytes, category == "Lo" ? Sort::kCaseless : Sort::kCased};
    case 'M':
      return {.bytes = bytes, .is_mark = true};
    case 'N':
      return {bytes, Sort::kDigits};
    case 'Z':
      return {.bytes = bytes};
    default:
      return {bytes, category == "Cc" ? std::nullopt : std::optional(Sort::kSymbol)};
  }
}

bool StandsAlone(Sort sort) { return sort == Sort::kIdeograph || sort == Sort::kSymbol; }

// Takes the word that `text` starts with. An apostrophe between letters is part of it.
Word TakeWord(Character first, std::string_view& text) {
  Sort sort = first.sort.value();
  std::size_t end = first.bytes;
  while (end < text.size()) {
    const Character next = FirstOf(text.substr(end));
    const bool joins = sort == Sort::kCased && text[end] == '\'' && end + 1 < text.size() &&
                       FirstOf(text.substr(end + 1)).sort == Sort::kCased;
    if (!next.is_mark && !joins) {
      if (StandsAlone(sort) || !next.sort || StandsAlone(*next.sort)) break;
      if (sort != Sort::kCaseless && next.sort != Sort::kDigits) sort = *next.sort;
    }
    end += next.bytes;
  }

  const Word word{text.substr(0, end), sort};
  text.remove_prefix(end);
  return word;
}

// Ends before a character that combines with nothing before it, if there is one.
std::size_t PieceEnd(std::string_view text) {
  if (text.size() <= kPieceBytes) return text.size();

  const auto starts_character = [text](std::size_t at) { return (text[at] & 0xc0) != 0x80; };
  std::size_t end = kPieceBytes;
  while (end > kPieceBytes / 2 && (!starts_character(end) || FirstOf(text.substr(end)).is_mark))
    --end;
  while (!starts_character(end)) --end;
  return end;
}

}  // namespace

void WordSplitter::Fold(std::string_view text) {
  folded_.clear();
  if (std::ranges::all_of(text, IsAscii)) {
    folded_.assign(text);
    return absl::AsciiStrToLower(&folded_);
  }

  const auto options =
      static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT |
                                     UTF8PROC_CASEFOLD | UTF8PROC_IGNORE | UTF8PROC_LUMP);
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, PieceEnd(text));
    utf8proc_uint8_t* bytes = nullptr;
    const utf8proc_ssize_t size = utf8proc_map(BytesOf(piece), std::ssize(piece), &bytes, options);
    if (size < 0) throw std::bad_alloc();

    const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(bytes, std::free);
    folded_.append(reinterpret_cast<const char*>(bytes), static_cast<std::size_t>(size));
    text.remove_prefix(piece.size());
  }
}

std::span<const Word> WordSplitter::Split(std::string_view text) {
  Fold(text);
  words_.clear();
  for (std::string_view rest = folded_; !rest.empty();) {
    if (const Character first = FirstOf(rest); first.sort) {
      words_.push_back(TakeWord(first, rest));
    } else {
      rest.remove_prefix(first.bytes);
    }
  }
  return words_;
}

std::size_t PrefixBytes(std::string_view word, std::size_t characters) {
  std::size_t end = 0;
  while (end < word.size()) {
    const Character next = FirstOf(word.substr(end));
    if (!next.is_mark && characters-- == 0) break;
    end += next.bytes;
  }
  return end;
}

}  // namespace efda
