#include "feature/tokenizer.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include <absl/time/civil_time.h>
#include <fmt/core.h>
#include <xxhash.h>

#include "value/sparse.h"
#include "value/spelling.h"

namespace efda {
namespace {

using Role = Token::Role;
using Sort = Word::Sort;

// What a key is of. The numbers are part of the keys.
enum Tag : std::uint8_t {
  kWhole = 0,
  kPrefix = 1,
  kGram = 2,
  kDigitCount = 3,
  kLength = 4,
  kNegative = 5,
  kHour = 6,
  kWeekday = 7,
  kMonth = 8,
  kTheDay = 9,
  kTheHour = 10,
  kLevel = 11,
};

constexpr std::size_t kPrefixCharacters = 4;

// A bag says no more than this many tokens of value 1 would, however many it has.
constexpr float kSquaredLength = 10;

// A category this long is read as a text too, unless it is one ASCII word.
constexpr std::size_t kPhraseBytes = 12;

constexpr std::array kMonths{"January", "February", "March",     "April",   "May",      "June",
                             "July",    "August",   "September", "October", "November", "December"};
constexpr std::array kWeekdays{"Monday", "Tuesday",  "Wednesday", "Thursday",
                               "Friday", "Saturday", "Sunday"};

std::uint64_t KeyOf(std::uint64_t seed, Tag tag, std::string_view text) {
  return XXH3_64bits_withSeed(text.data(), text.size(), seed + tag) >> (64 - Token::kKeyBits);
}

std::uint64_t KeyOf(std::uint64_t seed, Tag tag, std::int64_t number) {
  static_assert(std::endian::native == std::endian::little);
  return KeyOf(seed, tag, {reinterpret_cast<const char*>(&number), sizeof number});
}

}  // namespace

std::uint64_t SeedOf(std::string_view feature) {
  return XXH3_64bits(feature.data(), feature.size());
}

std::uint64_t KeyOfLevel(std::uint64_t seed, std::string_view level) {
  return KeyOf(seed, kLevel, UsualSpelling(level));
}

void Tokenizer::Start(bool names_tokens) {
  names_tokens_ = names_tokens;
  names_.clear();
  tokens_.clear();
  ends_.clear();
}

void Tokenizer::EndRow(std::size_t row) {
  ends_.resize(row, ends_.empty() ? 0 : ends_.back());
  ends_.push_back(tokens_.size());
}

std::span<const Tokens> Tokenizer::Finish(std::size_t rows) {
  if (tokens_.empty()) return {};

  rows_.clear();
  for (std::size_t first = 0; const std::size_t end : ends_) {
    rows_.push_back(Tokens(tokens_).subspan(first, end - first));
    first = end;
  }
  rows_.resize(rows);
  return rows_;
}

template <typename Name>
void Tokenizer::Add(std::uint64_t key, Name name, float value) {
  tokens_.push_back({key, value, source_.feature, role_});
  if (names_tokens_) names_.try_emplace(key, name());
}

// Leaves the first of each key from `first` on, with the sum of their values.
void Tokenizer::JoinRepeats(std::size_t first) {
  const std::size_t mask = std::bit_ceil(2 * (tokens_.size() - first)) - 1;
  places_.assign(mask + 1, 0);

  std::size_t end = first;
  for (const Token token : Tokens(tokens_).subspan(first)) {
    std::size_t slot = token.key & mask;
    while (places_[slot] > 0 && tokens_[places_[slot] - 1].key != token.key)
      slot = (slot + 1) & mask;

    if (places_[slot] > 0) {
      tokens_[places_[slot] - 1].value += token.value;
    } else {
      tokens_[end++] = token;
      places_[slot] = static_cast<std::uint32_t>(end);
    }
  }
  tokens_.resize(end);
}

void Tokenizer::Normalise(std::size_t first) {
  const std::span<Token> bag = std::span(tokens_).subspan(first);
  double squares = 0;
  for (const Token& token : bag) squares += double{token.value} * token.value;

  const double length = std::min(static_cast<float>(bag.size()), kSquaredLength);
  const double factor = std::sqrt(length / squares);
  for (Token& token : bag) token.value = std::max(static_cast<float>(token.value * factor), 1e-9F);
}

void Tokenizer::AddLevel(Source source, std::string_view level) {
  source_ = source;
  role_ = Role::kLevel;
  Add(KeyOfLevel(source.seed, level), [level] { return std::string(level); });
}

void Tokenizer::AddWordsOfLevel(Source source, std::string_view level) {
  const auto parts_words = [](unsigned char byte) { return byte == ' ' || byte >= 0x80; };
  if (level.size() >= kPhraseBytes && std::ranges::any_of(level, parts_words)) {
    AddText(source, level, Role::kWordOfLevel);
  }
}

// What a word shares with others: its start, its length in digits, or its character n-grams.
void Tokenizer::AddParts(const Word& word) {
  const std::string_view text = word.text;
  if (word.sort == Sort::kDigits) {
    const auto count = std::ssize(text);
    Add(KeyOf(source_.seed, kDigitCount, count),
        [count] { return fmt::format("{} digits", count); });
  }

  if (word.sort == Sort::kCased && text.size() > kPrefixCharacters) {
    const std::string_view prefix = text.substr(0, PrefixBytes(text, kPrefixCharacters));
    Add(KeyOf(source_.seed, kPrefix, prefix), [prefix] { return fmt::format("{}*", prefix); });
  }

  if (word.sort != Sort::kCaseless) return;
  for (std::string_view rest = text; !rest.empty(); rest.remove_prefix(PrefixBytes(rest, 1))) {
    for (const std::size_t characters : {2, 3}) {
      const std::string_view gram = rest.substr(0, PrefixBytes(rest, characters));
      Add(KeyOf(source_.seed, kGram, gram), [gram] { return fmt::format("*{}*", gram); });
    }
  }
}

// Its words, their parts, pairs of neighbours, and its length; each once.
void Tokenizer::AddText(Source source, std::string_view text, Role role) {
  source_ = source;
  role_ = role;
  const std::size_t first = tokens_.size();
  const std::span<const Word> words = splitter_.Split(text);

  const Word* last = nullptr;
  std::uint64_t last_key = 0;
  for (const Word& word : words) {
    const std::uint64_t key = KeyOf(source.seed, kWhole, word.text);
    Add(key, [&word] { return std::string(word.text); });
    if (word.sort == Sort::kSymbol) continue;

    AddParts(word);
    if (last != nullptr) {
      const char* const space = word.sort == Sort::kIdeograph && last->sort == word.sort ? "" : " ";
      Add(KeyOf(last_key, kWhole, word.text),
          [&] { return fmt::format("{}{}{}", last->text, space, word.text); });
    }
    last = &word;
    last_key = key;
  }

  const std::size_t fewest = std::bit_floor(words.size());
  Add(KeyOf(source.seed, kLength, static_cast<std::int64_t>(fewest)), [fewest] {
    return fmt::format("{} to {} words long", fewest, std::max<std::size_t>(2 * fewest, 1) - 1);
  });

  JoinRepeats(first);
  for (Token& token : std::span(tokens_).subspan(first)) token.value = 1;
  Normalise(first);
}

// As its writer's clock showed it.
void Tokenizer::AddTime(Source source, Moment moment) {
  const absl::CivilSecond epoch(1970);
  const auto seconds = static_cast<std::int64_t>(std::clamp(moment.seconds, -1e15, 1e15));
  const absl::CivilHour hour(epoch + seconds + moment.zone);
  const absl::CivilDay day(hour);
  const auto weekday = static_cast<std::size_t>(absl::GetWeekday(day));
  const auto month = static_cast<std::size_t>(day.month() - 1);

  source_ = source;
  role_ = Role::kCalendar;
  Add(KeyOf(source.seed, kHour, hour.hour()), [&] { return fmt::format("hour {}", hour.hour()); });
  Add(KeyOf(source.seed, kWeekday, static_cast<std::int64_t>(weekday)),
      [&] { return kWeekdays[weekday]; });
  Add(KeyOf(source.seed, kMonth, day.month()), [&] { return kMonths[month]; });

  role_ = Role::kPeriod;
  Add(KeyOf(source.seed, kTheDay, day - absl::CivilDay(epoch)),
      [&] { return absl::FormatCivilTime(day); });
  Add(KeyOf(source.seed, kTheHour, hour - absl::CivilHour(epoch)),
      [&] { return absl::FormatCivilTime(hour); });
}

// Values count by their asinh, at a fixed length. One more token keeps the size that they had. A
// negative value is a token of its own, so that every value can be counted.
void Tokenizer::AddSparse(Source source, std::string_view entries) {
  source_ = source;
  role_ = Role::kTerm;
  const std::size_t first = tokens_.size();

  double total = 0;
  for (SparseReader reader(entries); const auto entry = reader.Next();) {
    if (entry->value == 0 || std::isnan(entry->value)) continue;
    const bool is_negative = entry->value < 0;
    const double size = std::clamp(std::abs(entry->value), 1e-30, 1e30);
    total += size;
    Add(
        KeyOf(source.seed, is_negative ? kNegative : kWhole, entry->token),
        [&] { return fmt::format("{}{}", entry->token, is_negative ? " < 0" : ""); },
        static_cast<float>(size));
  }
  if (total == 0) return;

  JoinRepeats(first);
  for (Token& token : std::span(tokens_).subspan(first)) token.value = std::asinh(token.value);
  Normalise(first);

  const int exponent = std::ilogb(total);
  Add(KeyOf(source.seed, kLength, exponent), [exponent] {
    return fmt::format("sum of {:g} to {:g}", std::ldexp(1, exponent), std::ldexp(2, exponent));
  });
}

}  // namespace efda
