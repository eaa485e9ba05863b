// Named settings as users type them. Whoever knows a key takes it; what is left over is an error.
#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace efda {

using Settings = std::map<std::string, std::string>;

class Options {
 public:
  // `owner` names what the settings belong to in messages, as in "weibull".
  Options(std::string owner, Settings given);

  // One of `choices`; the first if the key was not given.
  std::string Choice(const std::string& key, std::initializer_list<std::string_view> choices);

  // A number from `lowest` to `highest`, if the key was given.
  std::optional<double> Number(const std::string& key, double lowest, double highest);

  // The same, for a whole number.
  std::optional<std::size_t> Count(const std::string& key, std::size_t lowest, std::size_t highest);

  // A time such as 10min, in seconds, if the key was given.
  std::optional<double> Seconds(const std::string& key);

  // Any text, if the key was given.
  std::optional<std::string> Text(const std::string& key);

  // Takes the key only if it has this value.
  bool Is(const std::string& key, std::string_view value);

  // Throws for a key that nobody took, naming the valid ones.
  void Finish() const;

  // The value in force for each key that was taken and has one.
  [[nodiscard]] const Settings& resolved() const { return resolved_; }

  // Those that anybody has asked for.
  [[nodiscard]] const std::vector<std::string>& keys() const { return valid_keys_; }

 private:
  std::string owner_;
  Settings untaken_;
  Settings resolved_;
  std::vector<std::string> valid_keys_;
};

// Returns `value`, which was given for `key`. Throws unless it is one of `choices`.
std::string OneOf(std::string_view key, std::string value,
                  std::initializer_list<std::string_view> choices);

// The seconds in a time above 0, such as "500ms", "30s", "10min", "2h", "90d" or "1w".
std::optional<double> ParseSeconds(std::string_view text);

// Splits "key=value" at its last `=` outside brackets, and trims both.
std::pair<std::string, std::string> SplitAssignment(std::string_view text);

}  // namespace efda
