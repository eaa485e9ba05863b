#include "cli/commands/command_line.h"

#include <cstring>

#include <absl/strings/str_replace.h>
#include <CLI/CLI.hpp>

#include "cli/output/console.h"
#include "learn/kinds.h"

namespace efda::cli {

CommandLine::CommandLine(const char* help, const char* footer)
    : program_(std::make_unique<CLI::App>(help, "efda")), command_(program_.get()) {
  program_->footer(footer)->require_subcommand(0, 1);
  AddCommon();
}

CommandLine::~CommandLine() = default;

int CommandLine::Run(int argc, char** argv) {
  if (const std::optional<int> status = usage::Parse(*program_, argc, argv)) return *status;
  if (chosen_) return chosen_(common_);

  const usage::Outline outline = Outline();
  Write(stderr, usage::Help(outline, outline));
  return 1;
}

usage::Outline CommandLine::Outline() const { return usage::OutlineOf(*program_); }

void CommandLine::AddCommand(const char* name, const char* help, const char* examples,
                             Command command) {
  const std::string next = fmt::format("\n         efda {} ", name);
  command_ = program_->add_subcommand(name, help)->group(section_);
  command_->footer(
      fmt::format("Example: efda {} {}", name, absl::StrReplaceAll(examples, {{"\n", next}})));
  command_->callback([this, command = std::move(command)] { chosen_ = command; });
  AddCommon();
}

// They may stand before the command or after it.
void CommandLine::AddCommon() {
  command_->add_flag("--json", common_.json, "Print JSON");
  heading_ = "Finding the daemon";
  Option("--state-dir", "DIR", &common_.state_dir,
         "Its state directory [$EFDA_STATE_DIR, or $XDG_STATE_HOME/efda]");
  Option("--control", "ENDPOINT", &common_.control, "Its control endpoint, in place of that");
  Option("--key", "FILE", &common_.key, "Your secret key, if the daemon has keys");
  Option("--server-key", "KEY", &common_.server_key, "The daemon's public key, or its file");
  Option("--timeout", "SECONDS", &common_.timeout_seconds,
         "How long it may be silent or down, once found [60]")
      .Within(0.001, 1e6);
  heading_ = "Options";
}

CommandLine& CommandLine::Option(const char* name, const char* type, Field field,
                                 const std::string& help) {
  latest_ =
      std::visit([&](auto* value) { return command_->add_option(name, *value, help); }, field);
  latest_->type_name(type)->group(heading_);
  if (!latest_->get_positional()) latest_->allow_extra_args(false);
  return *this;
}

CommandLine& CommandLine::Flag(const char* name, bool* field, const char* help) {
  latest_ = command_->add_flag(name, *field, help)->group(heading_);
  return *this;
}

CommandLine& CommandLine::Positional(const char* value, Field field, const char* help) {
  const std::string name(value, std::strcspn(value, "="));  // CLI11 refuses a name with =.
  return Option(name.c_str(), value, field, help).Required();
}

CommandLine& CommandLine::Select(const char* option) {
  latest_ = command_->get_option(option);
  return *this;
}

CommandLine& CommandLine::Required() {
  latest_->required();
  return *this;
}

CommandLine& CommandLine::Within(double lowest, double highest) {
  latest_->check(CLI::Range(lowest, highest).description(""));
  return *this;
}

CommandLine& CommandLine::Needs(const char* other) {
  latest_->needs(other);
  return *this;
}

CommandLine& CommandLine::Excludes(const char* other) {
  latest_->excludes(other);
  return *this;
}

CommandLine& CommandLine::Model(const char* help) {
  return Option("--model", "NAME", &common_.model, help);
}

CommandLine& CommandLine::Name() {
  return Option("NAME,--model", "NAME", &common_.model, "The model").Required();
}

CommandLine& CommandLine::Labels(RowArguments& rows) {
  return Positional("FILE", &rows.file, "CSV, TSV or JSON Lines; - is standard input")
      .Option("--label-column", "NAME", &rows.reader.label_column, "The class [label]")
      .Option("--id-column", "NAME", &rows.reader.id_column, "The event's name, or none [id]")
      .Option("--weight-column", "NAME", &rows.reader.weight_column, "The event's weight");
}

CommandLine& CommandLine::Events(RowArguments& rows) {
  return Labels(rows)
      .Option("--time-column", "NAME", &rows.reader.time_column,
              "When it happened: a date, or Unix seconds or milliseconds")
      .Option("--date-order", "ORDER", &rows.date_order,
              "dmy or mdy, for dates like 01/03/2024 [as the first rows show]")
      .Option("--soft-label-prefix", "PREFIX", &rows.soft_label_prefix,
              "Columns named PREFIX + a class hold each row's share of that class")
      .Option("--ignore-column", "NAME", &rows.reader.ignored_columns, "Not a feature; repeatable");
}

CommandLine& CommandLine::Spec(TypedSpec& spec) {
  return Option("--feature", "NAME=TYPE", &spec.features,
                "TYPE is categorical, text, time, sparse or a family, as in "
                "'wear=weibull(shape=3)'; repeatable")
      .Option("--set", "KEY=VALUE", &spec.settings,
              "Such as estimate=mle or refresh=always; repeatable");
}

CommandLine& CommandLine::Count(std::optional<std::uint64_t>* count, const char* help) {
  return Option("--count", "N", count, help).Within(0, 1e19);
}

CommandLine& CommandLine::Kafka(Topic& topic, const char* help) {
  heading_ = "Through Kafka";
  CLI::Option* brokers =
      Option("--kafka", "BROKERS", &topic.brokers, "HOST:PORT, with commas").latest_;
  brokers->needs(Option("--topic", "NAME", &topic.name, help).Needs("--kafka").latest_);
  return Option("--kafka-properties", "FILE", &topic.properties_file,
                "librdkafka's settings, such as those for TLS, as lines of NAME=VALUE")
      .Needs("--kafka");
}

std::string KindChoices() {
  std::string text;
  for (const Kind& kind : Kinds()) {
    if (!text.empty()) text += &kind == &Kinds().back() ? " or " : ", ";
    text += kind.name;
  }
  return fmt::format("{} [{}]", text, FindKind("").name);
}

}  // namespace efda::cli
