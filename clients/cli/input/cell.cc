#include "input/cell.h"

#include <algorithm>
#include <array>

#include <absl/strings/ascii.h>

namespace efda::cli {
namespace {

constexpr auto kMissing = std::to_array<std::string_view>(
    {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "null", "NULL", "?"});

// These could be real categories.
constexpr auto kMissingNumber = std::to_array<std::string_view>(
    {"na", "NAN", "-nan", "Null", "None", "none", "--", ".", "\\N"});

bool IsMissing(std::string_view text) {
  return std::ranges::find(kMissing, text) != kMissing.end();
}

}  // namespace

std::string_view Cell::AsText() const {
  return form == Form::kBare && IsMissing(text) ? std::string_view() : text;
}

bool IsMissingNumber(std::string_view text) {
  return IsMissing(text) || std::ranges::find(kMissingNumber, text) != kMissingNumber.end();
}

std::string_view Trim(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\u00a0";

  while (!text.empty()) {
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

}  // namespace efda::cli
