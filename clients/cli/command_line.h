// Reads the command line into Arguments, and runs the command that it names.
#pragma once

#include <absl/strings/str_replace.h>
#include <CLI/CLI.hpp>

#include "cli/commands/arguments.h"
#include "cli/output/console.h"
#include "usage/parsing.h"

namespace efda::cli {

// Described by chains, as in Add("list", ...).Flag(...). An option belongs to the latest command.
class CommandLine {
 public:
  CommandLine(const char* help, const char* footer) : program_(help, "efda") {
    program_.footer(footer)->require_subcommand(0, 1);
    Common();
  }

  int Run(int argc, char** argv) {
    if (const std::optional<int> status = usage::Parse(program_, argc, argv)) return *status;
    if (chosen_) return chosen_(given_);

    const usage::Outline outline = Outline();
    Write(stderr, usage::Help(outline, outline));
    return 1;
  }

  [[nodiscard]] Arguments& given() { return given_; }
  [[nodiscard]] usage::Outline Outline() const { return usage::OutlineOf(program_); }

  // The heading in --help of the commands that follow. An empty one hides them.
  void Section(const char* heading) { section_ = heading; }

  // Each line of `examples` is one use of the command.
  CommandLine& Add(const char* name, const std::function<Command>& command, const char* help,
                   const char* examples) {
    const std::string next = fmt::format("\n         efda {} ", name);
    command_ = program_.add_subcommand(name, help)->group(section_);
    command_->footer(
        fmt::format("Example: efda {} {}", name, absl::StrReplaceAll(examples, {{"\n", next}})));
    command_->callback([this, command] { chosen_ = command; });
    return Common();
  }

  // With a vector for its field, it may be repeated.
  CommandLine& Option(const char* name, const char* type, auto& field, const std::string& help) {
    latest_ = command_->add_option(name, field, help)->type_name(type)->group(heading_);
    if (!latest_->get_positional()) latest_->allow_extra_args(false);
    return *this;
  }

  CommandLine& Flag(const char* name, bool& field, const char* help) {
    latest_ = command_->add_flag(name, field, help)->group(heading_);
    return *this;
  }

  CommandLine& Positional(const char* name, auto& field, const char* help) {
    Option(name, "", field, help).latest_->required();
    return *this;
  }

  // The range of the latest option.
  CommandLine& Within(auto lowest, auto highest) {
    latest_->check(CLI::Range(lowest, highest).description(""));
    return *this;
  }

  // One of the latest command's options, for a rarer rule.
  CLI::Option& operator[](const char* name) { return *command_->get_option(name); }

  // The rest are options that several commands have.
  CommandLine& Model(const char* help = "The model [default]") {
    return Option("--model", "NAME", given_.model, help);
  }

  CommandLine& Name() { return Positional("NAME,--model", given_.model, "The model"); }

  CommandLine& Labels() {
    return Positional("FILE", given_.file, "CSV, TSV or JSON Lines; - is standard input")
        .Option("--label-column", "NAME", given_.reader.label_column, "The class [label]")
        .Option("--id-column", "NAME", given_.reader.id_column, "The event's name, or none [id]")
        .Option("--weight-column", "NAME", given_.reader.weight_column, "The event's weight");
  }

  CommandLine& Events() {
    return Labels()
        .Option("--time-column", "NAME", given_.reader.time_column,
                "When it happened: a date, or Unix seconds or milliseconds")
        .Option("--date-order", "ORDER", given_.date_order,
                "dmy or mdy, for dates like 01/03/2024 [as the first rows show]")
        .Option("--soft-label-prefix", "PREFIX", given_.soft_label_prefix,
                "Columns named PREFIX + a class hold each row's share of that class")
        .Option("--ignore-column", "NAME", given_.reader.ignored_columns,
                "Not a feature; repeatable");
  }

  CommandLine& Spec() {
    return Option("--feature", "NAME=TYPE", given_.features,
                  "TYPE is categorical, text, time, sparse or a family, as in "
                  "'wear=weibull(shape=3)'; repeatable")
        .Option("--set", "KEY=VALUE", given_.settings,
                "Such as estimate=mle or refresh=always; repeatable");
  }

  CommandLine& Resume() {
    return Option("--resume", "TOKEN", given_.resume,
                  "Go on from an interrupted run; or give this run a name of your own, so that "
                  "running it again skips the rows that the daemon has");
  }

  CommandLine& Count(const char* help) {
    return Option("--count", "N", given_.count, help).Within(0.0, 1e19);
  }

  // Options that follow stand under its heading too.
  CommandLine& Topic(const char* help) {
    heading_ = "Through Kafka";
    CLI::Option* brokers =
        Option("--kafka", "BROKERS", given_.topic.brokers, "HOST:PORT, with commas").latest_;
    brokers->needs(Option("--topic", "NAME", given_.topic.name, help).latest_->needs(brokers));
    Option("--kafka-properties", "FILE", given_.topic.properties_file,
           "librdkafka's settings, such as those for TLS, as lines of NAME=VALUE");
    latest_->needs(brokers);
    return *this;
  }

 private:
  // They may stand before the command or after it.
  CommandLine& Common() {
    command_->add_flag("--json", given_.json, "Print JSON");
    heading_ = "Finding the daemon";
    Option("--state-dir", "DIR", given_.state_dir,
           "Its state directory [$EFDA_STATE_DIR, or $XDG_STATE_HOME/efda]");
    Option("--control", "ENDPOINT", given_.control, "Its control endpoint, in place of that");
    Option("--key", "FILE", given_.key, "Your secret key, if the daemon has keys");
    Option("--server-key", "KEY", given_.server_key, "The daemon's public key, or its file");
    Option("--timeout", "SECONDS", given_.timeout_seconds,
           "How long it may be silent or down, once found [60]")
        .Within(0.001, 1e6);
    heading_ = "Options";
    return *this;
  }

  CLI::App program_;
  Arguments given_;
  std::function<Command> chosen_;

  const char* section_ = "";
  const char* heading_ = "";
  CLI::App* command_ = &program_;
  CLI::Option* latest_ = nullptr;
};

}  // namespace efda::cli
