#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include "usage/outline.h"

namespace efda::usage {
namespace {

constexpr std::size_t kLineWidth = 80;
constexpr std::size_t kTermWidth = 28;

// Goes on from `line`. Further lines are indented as far as that reaches.
std::string Wrapped(std::string line, const std::string& text) {
  const std::size_t indent = line.size();
  std::string lines;
  for (const std::string& word : std::vector<std::string>(absl::StrSplit(text, ' '))) {
    if (line.size() > indent && line.size() + 1 + word.size() > kLineWidth) {
      lines += line + "\n";
      line.assign(indent, ' ');
    }
    if (line.size() > indent) line += ' ';
    line += word;
  }
  return lines + line + "\n";
}

// Terms and their meanings under headings, which stand in the order of their first use.
class Glossary {
 public:
  explicit Glossary(std::size_t term_width) : term_width_(term_width) {}

  void Add(const std::string& heading, const std::string& term, const std::string& meaning) {
    auto section = std::ranges::find(sections_, heading, &Section::heading);
    if (section == sections_.end()) section = sections_.insert(section, {heading});
    section->text += Wrapped(fmt::format("  {:{}}", term + "  ", term_width_), meaning);
  }

  [[nodiscard]] std::string Text() const {
    std::string text;
    for (const Section& section : sections_) {
      text += fmt::format("\n{}:\n{}", section.heading, section.text);
    }
    return text;
  }

 private:
  struct Section {
    std::string heading;
    std::string text;
  };

  std::size_t term_width_;
  std::vector<Section> sections_;
};

}  // namespace

std::string Help(const Outline& program, const Outline& command) {
  Glossary glossary(command.commands.empty() ? kTermWidth : kTermWidth - 8);
  for (const Outline& entry : command.commands) glossary.Add(entry.group, entry.name, entry.help);
  for (const Option& option : command.options) {
    if (option.positional) glossary.Add("Arguments", option.Spelling(), option.help);
  }
  for (const Option& option : command.options) {
    if (!option.positional) glossary.Add(option.group, option.Spelling(), option.help);
  }

  return fmt::format("{}\nUsage: {}{}\n{}\n{}\n", Wrapped("", command.help),
                     &command == &program ? "" : program.name + " ", command.Synopsis(),
                     glossary.Text(), command.footer);
}

}  // namespace efda::usage
