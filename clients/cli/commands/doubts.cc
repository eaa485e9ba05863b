#include "cli/commands/doubts.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include "base/limits.h"
#include "base/spelling.h"
#include "base/text.h"
#include "feature/counter.h"
#include "numeric/matrix.h"
#include "value/spelling.h"

namespace efda::cli {
namespace {

constexpr std::size_t kManyTexts = 50;
constexpr std::size_t kManyNumbers = 50;

// A sorted file's label changes at most this share as often as it would after a shuffle.
constexpr double kSortedChanges = 0.2;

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

bool RepeatsIds(const Batch& batch) {
  if (!batch.has_features()) return false;

  absl::flat_hash_set<std::string_view> ids;
  std::size_t count = 0;
  for (std::size_t row = 0; row < batch.ids.codes.size(); ++row) {
    if (batch.ids[row].empty() || batch.labels[row].empty()) continue;
    ids.insert(batch.ids[row]);
    ++count;
  }
  return count >= kManyTexts && 4 * ids.size() <= 3 * count;
}

std::vector<std::string> RowCounters(const Batch& batch) {
  const ConstView numbers{batch.numbers.As<double>().data(), batch.rows, batch.width()};
  std::vector<Stamp> stamps;
  while (stamps.size() < batch.rows) stamps.push_back({static_cast<double>(stamps.size())});

  std::vector<std::string> names;
  for (std::size_t column = 0; batch.rows >= kManyNumbers && column < batch.names.size();
       ++column) {
    if (CountsEvents(numbers.Columns(column, 1), stamps)) names.push_back(batch.names[column]);
  }
  return names;
}

void LabelOrder::Add(const TextColumn& labels) {
  std::vector<double> counts(labels.values.size());
  for (std::size_t row = 0; row < labels.codes.size(); ++row) {
    const std::string_view label = UsualSpelling(labels[row]);
    if (label.empty()) continue;

    ++counts[labels.codes[row]];
    if (label == last_) continue;
    last_ = label;
    ++runs_;
  }

  for (std::size_t code = 0; code < counts.size(); ++code) {
    if (counts[code] == 0 || rows_by_class_.size() > limits::kClasses) continue;
    rows_by_class_[std::string(UsualSpelling(labels.values[code]))] += counts[code];
  }
}

// Of more than two classes, each may come back, as after a stray row or in two sorted files joined.
bool LabelOrder::IsSorted() const {
  const auto classes = static_cast<double>(rows_by_class_.size());
  if (classes < 2 || runs_ > classes + 2 * (classes - 2)) return false;

  double rows = 0;
  double squares = 0;
  for (const auto& [name, count] : rows_by_class_) {
    rows += count;
    squares += count * count;
  }
  const double shuffled_changes = rows - squares / rows;
  return runs_ - 1 <= kSortedChanges * shuffled_changes;
}

void Pace::Add(std::span<const double> times) {
  for (const double time : times) {
    if (std::isnan(time)) continue;
    if (const std::optional<double> before = std::exchange(last_, time)) {
      ++gaps_;
      short_gaps_ += std::abs(time - *before) < 60 ? 1 : 0;
    }
  }
}

}  // namespace efda::cli
