// efda: its commands and their options.
#include <absl/strings/str_replace.h>
#include <google/protobuf/stubs/logging.h>
#include <CLI/CLI.hpp>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/commands/completion.h"
#include "cli/output/console.h"
#include "learn/kinds.h"
#include "usage/parsing.h"

namespace efda::cli {
namespace {

constexpr const char* kFooter = R"(Examples:
  efda evaluate rows.csv --kind all   # which kind suits these rows?
  efdad &                             # start the daemon
  efda learn rows.csv                 # the class is in the column "label"
  efda predict new.csv --json
  efda watch

Exit status:
0 if all was done; 1 after an error or a refused row; 100 or more for a wrong
command line.

See also:
efda COMMAND --help, efdad(1), and the manual in share/doc/efda.)";

// As in "lda, qda or glm [lda]".
std::string KindChoices() {
  std::string text;
  for (const Kind& kind : Kinds()) {
    if (!text.empty()) text += &kind == &Kinds().back() ? " or " : ", ";
    text += kind.name;
  }
  return fmt::format("{} [{}]", text, FindKind("").name);
}

class CommandLine {
 public:
  CommandLine() {
    app_.footer(kFooter);
    app_.require_subcommand(0, 1);
    AddCommon(app_);
    AddEventCommands();
    AddQueries();
    AddAdministration();
    AddChanges();
    AddFileCommands();
    AddCompletion();
  }

  int Run(int argc, char** argv) {
    if (const std::optional<int> status = usage::Parse(app_, argc, argv)) return *status;
    if (command_ != nullptr) return command_(arguments_);

    const usage::Outline outline = usage::OutlineOf(app_);
    Write(stderr, usage::Help(outline, outline));
    return 1;
  }

 private:
  // They may stand before the command or after it.
  void AddCommon(CLI::App& app) {
    const auto add = [&app](const char* name, auto& value, const char* type, const char* help) {
      return app.add_option(name, value, help)->type_name(type)->group("Finding the daemon");
    };
    app.add_flag("--json", arguments_.json, "Print JSON");
    add("--state-dir", arguments_.state_dir, "DIR",
        "Its state directory [$EFDA_STATE_DIR, or $XDG_STATE_HOME/efda]");
    add("--control", arguments_.control, "ENDPOINT", "Its control endpoint, in place of that");
    add("--key", arguments_.key, "FILE", "Your secret key, if the daemon has keys");
    add("--server-key", arguments_.server_key, "KEY", "The daemon's public key, or its file");
    add("--timeout", arguments_.timeout_seconds, "SECONDS",
        "How long it may be silent or down, once found [60]")
        ->check(CLI::Range(0.001, 1e6).description(""));
  }

  // Each line of `examples` is one use of the command.
  CLI::App& Add(const char* name, const std::function<Command>& command, const char* help,
                const char* examples) {
    CLI::App& app = *app_.add_subcommand(name, help)->group(group_);
    const std::string next = fmt::format("\n         efda {} ", name);
    app.footer(
        fmt::format("Example: efda {} {}", name, absl::StrReplaceAll(examples, {{"\n", next}})));
    app.callback([this, command] { command_ = command; });
    AddCommon(app);
    return app;
  }

  CLI::App& WithModel(CLI::App& app, const char* help = "The model [default]") {
    app.add_option("--model", arguments_.model, help)->type_name("NAME");
    return app;
  }

  CLI::App& WithName(CLI::App& app) {
    app.add_option("NAME,--model", arguments_.model, "The model")->required()->type_name("");
    return app;
  }

  CLI::App& WithFile(CLI::App& app, const char* help) {
    app.add_option("FILE", arguments_.file, help)->required()->type_name("");
    return app;
  }

  static void AddRepeated(CLI::App& app, const char* name, std::vector<std::string>& values,
                          const char* type, const char* help) {
    app.add_option(name, values, help)->type_name(type)->allow_extra_args(false);
  }

  CLI::App& WithLabels(CLI::App& app) {
    WithFile(app, "CSV, TSV or JSON Lines; - is standard input");
    ReaderOptions& reader = arguments_.reader;
    app.add_option("--label-column", reader.label_column, "The class [label]")->type_name("NAME");
    app.add_option("--id-column", reader.id_column, "The event's name, or none [id]")
        ->type_name("NAME");
    app.add_option("--weight-column", reader.weight_column, "The event's weight")
        ->type_name("NAME");
    return app;
  }

  CLI::App& WithEvents(CLI::App& app) {
    ReaderOptions& reader = arguments_.reader;
    WithLabels(app)
        .add_option("--time-column", reader.time_column,
                    "When it happened: Unix seconds, or ISO 8601")
        ->type_name("NAME");
    app.add_option("--soft-label-prefix", arguments_.soft_label_prefix,
                   "Columns named PREFIX + a class hold each row's share of that class")
        ->type_name("PREFIX");
    AddRepeated(app, "--ignore-column", reader.ignored_columns, "NAME",
                "Not a feature; repeatable");
    return app;
  }

  CLI::App& WithSpec(CLI::App& app) {
    AddRepeated(app, "--feature", arguments_.features, "NAME=TYPE",
                "Such as 'wear=weibull(shape=3)' or 'country=categorical'; repeatable");
    AddRepeated(app, "--set", arguments_.settings, "KEY=VALUE",
                "Such as estimate=mle or refresh=always; repeatable");
    return app;
  }

  CLI::App& WithWords(CLI::App& app, const char* name, const char* help) {
    app.add_option(name, arguments_.words, help)->required()->type_name("");
    return app;
  }

  void AddResume(CLI::App& app) {
    app.add_option("--resume", arguments_.resume,
                   "Go on from an interrupted run; or give this run a name of your own, so that "
                   "running it again skips the rows that the daemon has")
        ->type_name("TOKEN");
  }

  void AddCount(CLI::App& app, const char* help) {
    app.add_option("--count", arguments_.count, help)
        ->type_name("N")
        ->check(CLI::Range(0.0, 1e19).description(""));
  }

  CLI::App& WithTopic(CLI::App& app, const char* help) {
    const auto add = [&app](const char* name, auto& value, const char* type, const char* text) {
      return app.add_option(name, value, text)->type_name(type)->group("Through Kafka");
    };
    Arguments::Topic& topic = arguments_.topic;
    CLI::Option* brokers = add("--kafka", topic.brokers, "BROKERS", "HOST:PORT, with commas");
    brokers->needs(add("--topic", topic.name, "NAME", help)->needs(brokers));
    add("--kafka-properties", topic.properties_file, "FILE",
        "librdkafka's settings, such as those for TLS, as lines of NAME=VALUE")
        ->needs(brokers);
    return app;
  }

  void AddEventCommands() {
    group_ = "Events";
    WithTopic(WithEvents(WithModel(Add("publish", Publish, "Send rows to the feed", "events.csv"))),
              "The topic of events, or of queries");

    AddResume(WithEvents(WithModel(Add(
        "learn", Learn, "Send rows, and wait until they are on disk",
        "train.csv --model wear\nexport.csv.gz --label-column outcome --ignore-column notes"))));
    AddResume(WithLabels(
        WithModel(Add("label", Label, "Give or correct the labels of earlier events, by id",
                      "chargebacks.csv"))));
    WithWords(WithModel(Add("retract", Retract, "Unlearn and forget events", "e7 e12")), "ID",
              "The events' ids");

    CLI::App& predict = WithEvents(
        WithModel(Add("predict", Predict, "Print each row's posterior, and learn nothing",
                      "new.csv --json\nnew.csv --explain --model cards")));
    AddRepeated(
        predict, "--set", arguments_.settings, "KEY=VALUE",
        "As efda set, but for these rows alone, such as top=3 or outputs=scores; repeatable");

    predict.add_flag("--explain", arguments_.explain,
                     "Add each feature's contribution, an interval and a novelty score");
    WithEvents(
        WithModel(Add("project", Project, "Print each row's Fisher coordinates", "new.csv")));

    CLI::App& subscribe =
        WithModel(Add("subscribe", Subscribe, "Print posteriors as they come", "--count 10"));
    AddCount(subscribe, "Stop after this many, missed ones included");
    subscribe.add_flag("--alarms", arguments_.alarms, "Print drift alarms in their place");
    WithTopic(subscribe, "The topic of posteriors")
        .add_flag("--from-start", arguments_.topic.from_start, "Also those that it holds already")
        ->group("Through Kafka")
        ->needs("--kafka");
    subscribe.get_option("--alarms")->excludes("--kafka");

    CLI::App& evaluate = WithSpec(
        WithEvents(Add("evaluate", Evaluate, "Measure a model on a file, without a daemon",
                       "rows.csv --kind all\ntrain.csv --kind lda,qda,mda --test test.csv")));
    AddRepeated(evaluate, "--kind", arguments_.kinds, "KIND",
                (KindChoices() + "; to compare kinds, several with commas, or all").c_str());
    evaluate.add_option("--test", arguments_.test_file, "Learn FILE, then score only these rows")
        ->type_name("FILE");
    evaluate
        .add_option("--label-delay", arguments_.label_delay,
                    "Give each label this many events late")
        ->type_name("N")
        ->check(CLI::Range(0, 1'000'000).description(""));
    evaluate
        .add_option("--predictions", arguments_.predictions_file, "Write posteriors as JSON Lines")
        ->type_name("FILE");
    evaluate.add_option("--report", arguments_.report_file, "Write charts to one HTML file")
        ->type_name("FILE");
  }

  void AddQueries() {
    group_ = "Looking";
    Add("status", Status, "Show health, endpoints, counters and models", "--wait 10")
        .add_option("--wait", arguments_.wait_seconds, "How long to wait for a daemon [2]")
        ->type_name("SECONDS")
        ->check(CLI::Range(0.0, 1e6).description(""));

    CLI::App& watch =
        WithModel(Add("watch", Watch, "Show rates, quality, alarms and refusals, live",
                      "--model cards\n--json --interval 10"),
                  "The one model to show [those that have learned most]");
    watch.add_option("--interval", arguments_.interval_seconds, "The time between views [1]")
        ->type_name("SECONDS")
        ->check(CLI::Range(0.01, 1e6).description(""));
    AddCount(watch, "Stop after this many views; otherwise Ctrl-C stops it");

    WithModel(Add("show", Show, "Show a model's statistics and parameters", "--model wear"))
        .add_flag("--all", arguments_.all, "Do not shorten large tables");

    WithModel(Add("quality", Quality, "Show how good the served posteriors were, and drift alarms",
                  "--model cards"))
        .add_flag("--all", arguments_.all, "Do not shorten large tables");
    Add("list", List, "List the models", "--json");
    AddCount(Add("refusals", Refusals, "List the latest refusals", "--count 5"), "How many [20]");
  }

  void AddAdministration() {
    group_ = "Models";
    WithSpec(WithName(Add("create", Create, "Create a model",
                          "wear --kind efda --feature 'hours=weibull(shape=3)'\ncards --kind lda "
                          "--set half_life=30d")))
        .add_option("--kind", arguments_.kind, KindChoices())
        ->type_name("KIND");
    WithModel(Add("set", Set, "Change a live model's priors, decisions, outputs or memory",
                  "priors=ok:0.99,fraud:0.01 --model cards"))
        .add_option("KEY=VALUE", arguments_.settings, "An empty value takes a setting back")
        ->required()
        ->type_name("");
    WithName(Add("reset", Reset, "Make a model forget all that it has learned", "wear"));
    WithName(Add("delete", Delete, "Delete a model", "wear"));
  }

  void AddChanges() {
    WithModel(Add("add-feature", AddFeature, "Declare more features in a live model",
                  "'calls=poisson' --model wear"))
        .add_option("NAME=TYPE", arguments_.features, "As for create")
        ->required()
        ->type_name("");

    CLI::App& rename =
        WithModel(Add("rename-class", RenameClass, "Give a class another name", "frad fraud"));
    rename
        .add_option_function<std::string>(
            "CLASS", [this](const std::string& name) { arguments_.words = {name}; }, "Its name now")
        ->required()
        ->type_name("");
    rename.add_option("NAME", arguments_.new_name, "Its new name")->required()->type_name("");

    WithWords(WithModel(Add("merge-classes", MergeClasses, "Make several classes one",
                            "stolen phished --into fraud")),
              "CLASS", "The classes")
        .add_option("--into", arguments_.new_name, "The class that they become, new or not")
        ->required()
        ->type_name("CLASS");
    WithWords(WithModel(Add("drop-class", DropClass, "Unlearn classes and their events", "test")),
              "CLASS", "The classes");
  }

  void AddFileCommands() {
    group_ = "Files";
    const char* written = "Where to write; - is standard output";
    WithFile(WithModel(Add("export", Export, "Write a model to a file", "wear.efda --model wear")),
             written);
    WithFile(Add("backup", Backup, "Write every model to a file", "all.efda"), written);
    WithFile(
        WithModel(Add("import", Import, "Create models from an export or a backup", "all.efda"),
                  "A new name for the file's one model"),
        "What to read; - is standard input")
        .add_flag("--replace", arguments_.replace, "Replace models of the same name");

    WithWords(WithModel(Add("merge", Merge, "Add exported models' statistics to a model",
                            "east.efda west.efda --model all")),
              "FILE", "Each is merged whole, or not at all");
    WithFile(Add("keygen", Keygen, "Make a pair of keys", "server"),
             "Writes FILE.key and FILE.pub");
  }

  void AddCompletion() {
    const auto print_script = [](const Arguments& arguments) {
      Write(stdout, CompletionScript(arguments.words.front()));
      return 0;
    };
    WithWords(
        Add("completion", print_script, "Print a shell's script for completing these commands",
            "bash > ~/.local/share/bash-completion/completions/efda"),
        "SHELL", "bash or zsh")
        .get_option("SHELL")
        ->expected(1);

    group_ = "";  // Only those scripts call it.
    const auto complete = [this](const Arguments& arguments) {
      Write(stdout, Completions(usage::OutlineOf(app_), arguments.words.front()));
      return 0;
    };
    WithWords(Add("complete", complete, "Complete a command line", "'efda le'"), "LINE", "So far");
  }

  CLI::App app_{"The client of efdad, an online classifier.", "efda"};
  Arguments arguments_;
  std::function<Command> command_;
  const char* group_ = "";  // The heading in --help of the commands being added.
};

}  // namespace
}  // namespace efda::cli

int main(int argc, char** argv) {
  google::protobuf::SetLogHandler(nullptr);
  try {
    return efda::cli::CommandLine().Run(argc, argv);
  } catch (const std::exception& error) {
    efda::cli::Say("{}", efda::Printable(error.what()));
    return 1;
  }
}
