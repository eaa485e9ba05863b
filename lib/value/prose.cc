#include "value/prose.h"

#include <algorithm>
#include <array>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <utf8proc.h>

namespace efda {
namespace {

constexpr std::size_t kExaminedBytes = 256;

// So many distinct values, which keep coming back, are a vocabulary however long they are.
constexpr std::size_t kSmallVocabulary = 100;

// So many values show how much they vary.
constexpr std::size_t kManyValues = 20;

// The scripts that are written without spaces.
struct Script {
  char32_t first;
  char32_t last;
  int letters_per_word;
};
constexpr auto kUnspaced = std::to_array<Script>({{0x0e00, 0x109f, 3},  // Thai to Myanmar.
                                                  {0x1780, 0x17ff, 3},  // Khmer.
                                                  {0x3040, 0x309f, 2},  // Hiragana.
                                                  {0x30a0, 0x30ff, 4},  // Katakana.
                                                  {0x3400, 0x9fff, 2},  // Han.
                                                  {0x20000, 0x3ffff, 2}});

constexpr std::u32string_view kSentenceMarks = U"?!¿¡？！。，؟।";

// The words at the start of one value. Only those with a letter count.
class Wording {
 public:
  explicit Wording(std::string_view text) : ends_in_stop_(text.ends_with('.')) {
    text = text.substr(0, kExaminedBytes);
    for (utf8proc_int32_t point = 0; !text.empty();) {
      const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
      const utf8proc_ssize_t size = utf8proc_iterate(bytes, std::ssize(text), &point);
      if (size < 0) break;

      text.remove_prefix(size);
      Add(point);
    }
  }

  [[nodiscard]] int words() const { return capitalised_ + lower_ + static_cast<int>(caseless_); }

  // As "my card is late" and "why not?" are, and "United States of America" is not.
  [[nodiscard]] bool IsSentence() const {
    const bool is_punctuated = has_mark_ || (ends_in_stop_ && lower_ > 0);
    return words() >= 6 || caseless_ >= 4 || (words() >= 3 && lower_ >= 2) ||
           (words() >= 2 && is_punctuated);
  }

 private:
  void Add(char32_t point) {
    const utf8proc_category_t category = utf8proc_category(static_cast<utf8proc_int32_t>(point));
    if (point <= ' ' || category == UTF8PROC_CATEGORY_ZS) in_word_ = false;
    has_mark_ = has_mark_ || kSentenceMarks.find(point) != std::u32string_view::npos;
    if (category < UTF8PROC_CATEGORY_LU || category > UTF8PROC_CATEGORY_LO) return;

    const auto* const script = std::ranges::find_if(
        kUnspaced, [point](Script range) { return point >= range.first && point <= range.last; });
    if (script != kUnspaced.end()) {
      caseless_ += 1.0 / script->letters_per_word;
    } else if (std::exchange(in_word_, true)) {
      return;
    } else if (category == UTF8PROC_CATEGORY_LO) {
      ++caseless_;
    } else {
      ++(category == UTF8PROC_CATEGORY_LL ? lower_ : capitalised_);
    }
  }

  int capitalised_ = 0;
  int lower_ = 0;
  double caseless_ = 0;
  bool in_word_ = false;
  bool has_mark_ = false;
  bool ends_in_stop_;
};

}  // namespace

// In doubt it is text: categories that are read as text are still learned, but not the reverse.
bool IsFreeText(std::span<const std::string_view> values, bool is_expected) {
  absl::flat_hash_map<std::string_view, std::size_t> counts;
  for (const std::string_view value : values) ++counts[value];

  double singles = 0;
  double sentences = 0;
  double words = 0;
  for (const auto& [value, count] : counts) {
    const Wording wording(value);
    singles += count == 1 ? 1 : 0;
    sentences += wording.IsSentence() ? 1 : 0;
    words += wording.words();
  }

  // Good and Turing's estimate of the chance that the next value is a new one.
  const double novelty = singles / static_cast<double>(values.size());
  const auto distinct = static_cast<double>(counts.size());
  if (values.size() >= 4 && novelty < 0.2) {
    return counts.size() > kSmallVocabulary && (is_expected || sentences >= 0.5 * distinct);
  }
  return is_expected || sentences >= 0.3 * distinct ||
         (values.size() >= kManyValues && novelty >= 0.5 && words >= 1.5 * distinct);
}

}  // namespace efda
