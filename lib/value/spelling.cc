#include "value/spelling.h"

#include <algorithm>
#include <array>
#include <span>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

namespace efda {
namespace {

constexpr std::size_t kLongestMissing = 4;

constexpr auto kMissing = std::to_array<std::string_view>(
    {"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "null", "NULL", "?", "\\N"});

// These could be real categories.
constexpr auto kMissingNumber = std::to_array<std::string_view>(
    {"na", "NAN", "-nan", "Null", "None", "none", "-", "--", "\u2013", "\u2014", "."});

// Compares the first byte itself, since this runs for every cell.
bool IsAmong(std::string_view text, std::span<const std::string_view> words) {
  return text.empty() || std::ranges::any_of(words, [text](std::string_view word) {
           return word.size() == text.size() && word.front() == text.front() && word == text;
         });
}

bool IsWrittenWhole(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return !text.empty() && std::ranges::all_of(text, absl::ascii_isdigit);
}

}  // namespace

bool IsMissing(std::string_view text) {
  return text.size() <= kLongestMissing && IsAmong(text, kMissing);
}

bool IsMissingNumber(std::string_view text) {
  return text.size() <= kLongestMissing &&
         (IsAmong(text, kMissing) || IsAmong(text, kMissingNumber));
}

std::string_view Trim(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\u00a0";

  const auto is_plain = [](char byte) { return byte > ' ' && byte <= '~'; };
  while (!text.empty() && !(is_plain(text.front()) && is_plain(text.back()))) {
    if (absl::ascii_isspace(text.front())) {
      text.remove_prefix(1);
    } else if (absl::ascii_isspace(text.back())) {
      text.remove_suffix(1);
    } else if (text.starts_with(kNoBreakSpace)) {
      text.remove_prefix(kNoBreakSpace.size());
    } else if (text.ends_with(kNoBreakSpace)) {
      text.remove_suffix(kNoBreakSpace.size());
    } else {
      break;
    }
  }
  return text;
}

std::string_view UsualSpelling(std::string_view text) {
  if (absl::EqualsIgnoreCase({text.data(), text.size()}, "true")) return "1";
  if (absl::EqualsIgnoreCase({text.data(), text.size()}, "false")) return "0";
  if (!text.ends_with(".0")) return text;

  const std::string_view whole = text.substr(0, text.size() - 2);
  return IsWrittenWhole(whole) ? whole : text;
}

std::vector<std::string> Spellings(std::string_view text) {
  const std::string_view usual = UsualSpelling(text);
  if (usual == "1") return {"1", "1.0", "true", "True", "TRUE"};
  if (usual == "0") return {"0", "0.0", "false", "False", "FALSE"};
  if (!IsWrittenWhole(usual)) return {};
  return {std::string(usual), std::string(usual) + ".0"};
}

}  // namespace efda
