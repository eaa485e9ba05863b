#include "usage/parsing.h"

#include <fmt/core.h>
#include <CLI/CLI.hpp>

#include "base/spelling.h"
#include "base/text.h"

namespace efda::usage {
namespace {

Option OutlineOf(const CLI::Option& option) {
  const bool is_switch = option.get_items_expected_max() == 0;
  const bool is_ungrouped = option.get_group() == CLI::OptionDefaults().get_group();
  return {.flag = option.get_lnames().empty() ? "" : "--" + option.get_lnames().front(),
          .value = is_switch ? "" : option.get_type_name(),
          .help = option.get_description(),
          .group = is_ungrouped ? "Options" : option.get_group(),
          .positional = option.get_positional(),
          .required = option.get_required(),
          .repeats = option.get_items_expected_max() > 1};
}

// A word that CLI11 could not place is more often the cause than what it then finds missing.
std::string Complaint(const CLI::App& app, const Outline& command, const CLI::ParseError& error) {
  std::vector<std::string> strays = app.remaining(/*recurse=*/true);
  std::erase(strays, "--");
  if (strays.empty()) return Printable(error.what());

  const bool is_option = strays.front().starts_with('-') && strays.front() != "-";
  if (!is_option && command.commands.empty()) {
    return fmt::format("{} is one argument too many", Quoted(strays.front()));
  }

  const std::string word = strays.front().substr(0, strays.front().find('='));
  Speller speller(word);
  if (is_option) {
    for (const Option& option : command.options) speller.Consider(option.flag);
  } else {
    for (const Outline& entry : command.commands) speller.Consider(entry.name);
  }
  return fmt::format("no {} {}{}", is_option ? "option" : "command", Quoted(word), speller.Hint());
}

int Answer(const CLI::App& app, const CLI::ParseError& error) {
  const Outline program = usage::OutlineOf(app);
  const std::vector<CLI::App*> given = app.get_subcommands();
  const Outline* chosen = given.empty() ? nullptr : program.FindCommand(given[0]->get_name());
  const Outline& command = chosen != nullptr ? *chosen : program;

  if (error.get_name() == "CallForHelp") {
    fmt::print("{}", Help(program, command));
  } else if (error.get_name() == "CallForVersion") {
    fmt::print("{}\n", error.what());
  } else {
    fmt::print(stderr, "{0}: {1}; see {0} {2}--help\n", program.name,
               Complaint(app, command, error), chosen != nullptr ? chosen->name + " " : "");
  }
  return error.get_exit_code();
}

}  // namespace

Outline OutlineOf(const CLI::App& app) {
  Outline outline{.name = app.get_name(),
                  .help = app.get_description(),
                  .group = app.get_group(),
                  .footer = app.get_footer()};
  for (const CLI::Option* option : app.get_options()) {
    if (!option->get_group().empty()) outline.options.push_back(OutlineOf(*option));
  }

  const auto is_shown = [](const CLI::App* command) { return !command->get_group().empty(); };
  for (const CLI::App* command : app.get_subcommands(is_shown)) {
    outline.commands.push_back(OutlineOf(*command));
  }
  return outline;
}

std::optional<int> Parse(CLI::App& app, int argc, char** argv) {
  app.set_version_flag("--version", EFDA_VERSION, "Print the version");
  const CLI::Option* manual =
      app.add_flag("--manual")->description("Print the manual page, for man -l -");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return Answer(app, error);
  }

  if (manual->count() == 0) return std::nullopt;
  fmt::print("{}", Manual(OutlineOf(app)));
  return 0;
}

}  // namespace efda::usage
