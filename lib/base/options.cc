#include "base/options.h"

#include <algorithm>
#include <cmath>

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/spelling.h"
#include "base/text.h"

namespace efda {
namespace {

std::string Trimmed(std::string_view text) {
  std::string trimmed(text);
  absl::StripAsciiWhitespace(&trimmed);
  return trimmed;
}

}  // namespace

Options::Options(std::string owner, Settings given)
    : owner_(std::move(owner)), untaken_(std::move(given)) {}

std::optional<std::string> Options::Text(const std::string& key) {
  valid_keys_.push_back(key);
  auto entry = untaken_.extract(key);
  if (entry.empty()) return std::nullopt;
  if (entry.mapped().size() > limits::kMebibyte) {
    throw Error(Cause::kLimit, "the value of {} is longer than 1 MiB", key);
  }
  return resolved_[key] = std::move(entry.mapped());
}

std::string OneOf(std::string_view key, std::string value,
                  std::initializer_list<std::string_view> choices) {
  if (std::ranges::find(choices, value) != choices.end()) return value;
  throw Error(Cause::kInvalid, "{} cannot be {}{}; the choices are: {}", key, Quoted(value),
              Hint(value, choices), fmt::join(choices, ", "));
}

std::string Options::Choice(const std::string& key,
                            std::initializer_list<std::string_view> choices) {
  return resolved_[key] = OneOf(key, Text(key).value_or(std::string(*choices.begin())), choices);
}

std::optional<double> Options::Number(const std::string& key, double lowest, double highest) {
  const std::optional<std::string> text = Text(key);
  if (!text) return std::nullopt;

  const std::optional<double> value = ParseNumber(*text);
  if (!value || *value < lowest || *value > highest) {
    throw Error(Cause::kInvalid, "{} needs {} to be a number from {} to {}, got {}", owner_, key,
                lowest, highest, Quoted(*text));
  }
  resolved_[key] = fmt::to_string(*value);
  return value;
}

std::optional<std::size_t> Options::Count(const std::string& key, std::size_t lowest,
                                          std::size_t highest) {
  const auto value = Number(key, static_cast<double>(lowest), static_cast<double>(highest));
  if (!value) return std::nullopt;
  if (*value == std::floor(*value)) return static_cast<std::size_t>(*value);
  throw Error(Cause::kInvalid, "{} needs {} to be a whole number, got {}", owner_, key, *value);
}

std::optional<double> Options::Seconds(const std::string& key) {
  const std::optional<std::string> text = Text(key);
  const std::optional<double> seconds = text ? ParseSeconds(*text) : std::nullopt;
  if (!text || seconds) return seconds;
  throw Error(Cause::kInvalid, "{} needs a time such as 30s, 10min, 2h or 90d, got {}", key,
              Quoted(*text));
}

bool Options::Is(const std::string& key, std::string_view value) {
  const auto entry = untaken_.find(key);
  return entry != untaken_.end() && entry->second == value && Text(key);
}

void Options::Finish() const {
  if (untaken_.empty()) return;

  const std::string key = Quoted(untaken_.begin()->first);
  if (valid_keys_.empty()) throw Error(Cause::kInvalid, "{} has no settings, got {}", owner_, key);
  throw Error(Cause::kInvalid, "{} has no setting {}{}; it has: {}", owner_, key,
              Hint(untaken_.begin()->first, valid_keys_), fmt::join(valid_keys_, ", "));
}

std::optional<double> ParseSeconds(std::string_view text) {
  static const std::map<std::string, double> kUnits{
      {"ms", 1e-3}, {"s", 1},       {"sec", 1},   {"second", 1},  {"min", 60},   {"minute", 60},
      {"h", 3600},  {"hour", 3600}, {"d", 86400}, {"day", 86400}, {"w", 604800}, {"week", 604800}};

  const std::size_t digits = text.find_last_of("0123456789") + 1;
  std::string unit = Trimmed(text.substr(digits));
  if (unit.size() > 3 && unit.ends_with('s')) unit.pop_back();

  const std::optional<double> count = ParseNumber(text.substr(0, digits));
  if (!count || !kUnits.contains(unit)) return std::nullopt;
  const double seconds = *count * kUnits.at(unit);
  return seconds >= 1e-3 && seconds <= 1e12 ? std::optional(seconds) : std::nullopt;
}

std::pair<std::string, std::string> SplitAssignment(std::string_view text) {
  const bool has_brackets = Trimmed(text).ends_with(')');
  const std::size_t equals = text.rfind('=', has_brackets ? text.rfind('(') : text.size());
  if (equals == std::string_view::npos) {
    throw Error(Cause::kInvalid, "expected NAME=VALUE, got {}", Quoted(text));
  }
  return {Trimmed(text.substr(0, equals)), Trimmed(text.substr(equals + 1))};
}

}  // namespace efda
