#include "base/spelling.h"

#include <algorithm>
#include <array>
#include <numeric>

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "base/text.h"

namespace efda {
namespace {

// Nobody types longer names. This also bounds the work that a request can cause.
constexpr std::size_t kLongestName = 48;
constexpr std::size_t kMostSlips = 2;
constexpr std::size_t kShortestPrefix = 4;

// Without what people remember least: letter case, and the marks between words.
std::string Folded(std::string_view name) {
  std::string folded = absl::AsciiStrToLower(std::string(name));
  std::erase_if(folded, [](char c) { return c == '-' || c == '_' || c == ' '; });
  return folded;
}

// How many bytes were added, dropped, replaced or swapped with a neighbour (the optimal string
// alignment distance); at most `limit`.
std::size_t Slips(std::string_view a, std::string_view b, std::size_t limit) {
  if (std::max(a.size(), b.size()) - std::min(a.size(), b.size()) >= limit) return limit;

  std::array<std::array<std::size_t, kLongestName + 1>, 3> rows;
  std::iota(rows[0].begin(), rows[0].end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    auto& row = rows[i % 3];
    const auto& above = rows[(i - 1) % 3];

    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      row[j] = std::min({replaced, above[j] + 1, row[j - 1] + 1});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], rows[(i - 2) % 3][j - 2] + 1);
      }
    }
    if (*std::min_element(row.begin(), row.begin() + b.size() + 1) >= limit) return limit;
  }
  return std::min(rows[a.size() % 3][b.size()], limit);
}

}  // namespace

Speller::Speller(std::string_view given)
    : given_(given.size() <= kLongestName ? given : ""),
      folded_(Folded(given_)),
      slips_(std::min(folded_.size() / 3, kMostSlips) + 1) {}

void Speller::Consider(std::string_view name) {
  if (folded_.empty() || name.size() > kLongestName || name == given_) return;

  const std::string folded = Folded(name);
  const bool is_abbreviated = folded_.size() >= kShortestPrefix && folded.starts_with(folded_);
  const std::size_t slips = Slips(folded_, folded, slips_);
  if (slips < slips_ || (is_abbreviated && best_.empty())) {
    slips_ = slips;
    best_ = name;
  }
}

std::string Speller::Hint() const {
  return best_.empty() ? "" : fmt::format(" (did you mean {}?)", Quoted(best_));
}

}  // namespace efda
