// A program's commands and options as plain data. Its help, its manual page and its completions are
// all made from this.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace efda::usage {

struct Option {
  std::string flag;   // Such as "--model". Empty for an argument that has only its place.
  std::string value;  // Such as "FILE". Empty for a switch.
  std::string help;
  std::string group;
  bool positional = false;
  bool required = false;
  bool repeats = false;

  [[nodiscard]] std::string Spelling() const {
    if (positional) return repeats ? value + "..." : value;
    return value.empty() ? flag : flag + " " + value;
  }
};

struct Outline {
  std::string name;
  std::string help;
  std::string group;

  // In a program's footer, a line that ends in a colon is a heading. Indented lines are not
  // wrapped.
  std::string footer;

  std::vector<Option> options;
  std::vector<Outline> commands;

  // These give null if there is none.
  [[nodiscard]] const Option* FindOption(std::string_view flag) const {
    const auto found = std::ranges::find(options, flag, &Option::flag);
    return found == options.end() || flag.empty() ? nullptr : &*found;
  }
  [[nodiscard]] const Outline* FindCommand(std::string_view word) const {
    const auto found = std::ranges::find(commands, word, &Outline::name);
    return found == commands.end() ? nullptr : &*found;
  }

  // As in "learn FILE [OPTIONS]".
  [[nodiscard]] std::string Synopsis() const {
    std::string text = commands.empty() ? name : name + " COMMAND";
    for (const Option& option : options) {
      if (option.required) text.append(" ").append(option.Spelling());
    }
    return text + " [OPTIONS]";
  }
};

// What --help prints. `command` is the program, or one of its commands.
std::string Help(const Outline& program, const Outline& command);

// In roff, for section 1.
std::string Manual(const Outline& program);

}  // namespace efda::usage
