#include "base/options.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "base/error.h"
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

std::optional<std::string> Options::Take(const std::string& key) {
  valid_keys_.push_back(key);
  auto entry = untaken_.extract(key);
  if (entry.empty()) return std::nullopt;
  return resolved_[key] = std::move(entry.mapped());
}

std::string Options::Choice(const std::string& key,
                            std::initializer_list<std::string_view> choices) {
  const std::string value = Take(key).value_or(std::string(*choices.begin()));
  if (std::ranges::find(choices, value) == choices.end()) {
    throw Error(Cause::kInvalid, "{} cannot be {}; the choices are: {}", key, Quoted(value),
                fmt::join(choices, ", "));
  }
  return resolved_[key] = value;
}

std::optional<double> Options::Number(const std::string& key, double lowest, double highest) {
  const std::optional<std::string> text = Take(key);
  if (!text) return std::nullopt;

  const std::optional<double> value = ParseNumber(*text);
  if (!value || *value < lowest || *value > highest) {
    throw Error(Cause::kInvalid, "{} needs {} to be a number from {} to {}, got {}", owner_, key,
                lowest, highest, Quoted(*text));
  }
  resolved_[key] = fmt::to_string(*value);
  return value;
}

void Options::Finish() const {
  if (untaken_.empty()) return;

  const std::string key = Quoted(untaken_.begin()->first);
  if (valid_keys_.empty()) throw Error(Cause::kInvalid, "{} has no settings, got {}", owner_, key);
  throw Error(Cause::kInvalid, "{} has no setting {}; it has: {}", owner_, key,
              fmt::join(valid_keys_, ", "));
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
