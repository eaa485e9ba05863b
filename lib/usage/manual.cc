#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include "usage/outline.h"

namespace efda::usage {
namespace {

// A line that roff takes as mere text, and prints so that it can be pasted into a shell.
std::string Line(const std::string& text) {
  return fmt::format(
      "\\&{}\n",
      absl::StrReplaceAll(text, {{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"~", "\\(ti"}}));
}

std::string Entry(const Option& option) {
  return fmt::format(".TP\n.B\n{}{}", Line(option.Spelling()), Line(option.help));
}

std::string Verbatim(const std::string& text) {
  std::string page = ".EX\n";
  for (const std::string& line : std::vector<std::string>(absl::StrSplit(text, '\n'))) {
    page += Line(line);
  }
  return page + ".EE\n";
}

std::string CommandSection(const Outline& program, const Outline& command) {
  std::string page = ".SS\n";
  page += Line(program.name + " " + command.Synopsis());
  page += Line(command.help + ".");
  for (const Option& option : command.options) {
    if (program.FindOption(option.flag) == nullptr) page += Entry(option);
  }
  return page + ".PP\n" + Verbatim(command.footer);
}

std::string FooterSections(const std::string& footer) {
  std::string page;
  for (const std::string& line : std::vector<std::string>(absl::StrSplit(footer, '\n'))) {
    if (line.starts_with(' ')) {
      page += Verbatim(line.substr(line.find_first_not_of(' ')));
    } else if (line.ends_with(':')) {
      page += fmt::format(".SH\n{}", Line(absl::AsciiStrToUpper(line.substr(0, line.size() - 1))));
    } else {
      page += line.empty() ? ".br\n" : Line(line);
    }
  }
  return page;
}

}  // namespace

std::string Manual(const Outline& program) {
  std::string page = fmt::format(".TH {} 1 \"\" \"efda {}\"\n.nh\n.ad l\n",
                                 absl::AsciiStrToUpper(program.name), EFDA_VERSION);
  page += fmt::format(".SH NAME\n{} \\- {}", program.name, Line(program.help));
  page += fmt::format(".SH SYNOPSIS\n{}", Line(program.Synopsis()));

  page += ".SH OPTIONS\n";
  for (const Option& option : program.options) page += Entry(option);

  if (!program.commands.empty()) page += ".SH COMMANDS\n";
  for (const Outline& command : program.commands) page += CommandSection(program, command);
  return page + ".PP\n" + FooterSections(program.footer);
}

}  // namespace efda::usage
