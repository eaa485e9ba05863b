#include "cli/commands/doubts.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include "base/spelling.h"
#include "base/text.h"

namespace efda::cli {
namespace {

constexpr std::size_t kManyTexts = 50;

// The likeliest first.
constexpr std::array<std::string_view, 6> kLabelWords{"label",   "class",    "target",
                                                      "outcome", "response", "is"};

bool HasWord(const std::string& name, std::string_view word) {
  const std::vector<std::string> words =
      absl::StrSplit(absl::AsciiStrToLower(name), absl::ByAnyChar(" _-."));
  return std::ranges::find(words, word) != words.end();
}

struct Texts {
  explicit Texts(const TextColumn& column) {
    for (std::size_t row = 0; row < column.codes.size(); ++row) {
      if (column[row].empty()) continue;
      distinct.insert(column[row]);
      ++count;
    }
  }

  absl::flat_hash_set<std::string_view> distinct;
  std::size_t count = 0;
};

}  // namespace

std::optional<std::string> LikelyLabel(std::span<const std::string> names) {
  for (const std::string& name : names) {
    if (!Hint("label", std::span(&name, 1)).empty()) return name;
  }
  for (const std::string_view word : kLabelWords) {
    for (const std::string& name : names) {
      if (HasWord(name, word)) return name;
    }
  }
  return std::nullopt;
}

bool LooksContinuous(const TextColumn& labels) {
  const Texts texts(labels);
  if (texts.distinct.size() < kManyTexts) return false;

  bool has_fractions = false;
  for (const std::string_view text : texts.distinct) {
    const std::optional<double> number = ParseNumber(text);
    if (!number) return false;
    has_fractions = has_fractions || *number != std::floor(*number);
  }
  return has_fractions || 10 * texts.distinct.size() >= 9 * texts.count;
}

bool NeverRepeats(const TextColumn& column) {
  if (column.values.size() < kManyTexts) return false;

  const Texts texts(column);
  return texts.count >= kManyTexts && texts.distinct.size() == texts.count;
}

}  // namespace efda::cli
