// efda: its commands and their options. To add one, write a Command, and a few lines here.

#include "base/text.h"
#include "cli/command_line.h"
#include "cli/commands/completion.h"
#include "cli/output/console.h"
#include "learn/kinds.h"
#include "wire/parse.h"

namespace efda::cli {

// Defined in the folder commands.
Command Publish, Learn, Label, Retract;                    // send.cc
Command Predict, Project, Subscribe;                       // score.cc
Command Evaluate;                                          // evaluate.cc
Command Status, List, Refusals, Show, Quality;             // queries.cc
Command ShowEvent, Pending;                                // history.cc
Command Snapshot, Snapshots, Rollback, Promote;            // history.cc
Command Watch;                                             // watch.cc
Command Create, Set, Reset, Delete;                        // models.cc
Command AddFeature, RenameClass, MergeClasses, DropClass;  // models.cc
Command Export, Backup, Import, Merge, Keygen;             // models.cc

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

void AddEventCommands(CommandLine& line, Arguments& given) {
  line.Section("Events");
  line.Add("publish", Publish, "Send rows to the feed", "events.csv")
      .Model()
      .Events()
      .Topic("The topic of events, or of queries");
  line.Add("learn", Learn, "Send rows, and wait until they are on disk",
           "train.csv --model wear\nexport.csv.gz --label-column outcome --ignore-column row")
      .Model()
      .Events()
      .Resume();
  line.Add("label", Label, "Give or correct the labels of earlier events, by id", "chargebacks.csv")
      .Model()
      .Labels()
      .Resume();
  line.Add("retract", Retract, "Unlearn and erase events", "e7 e12\n--where customer=c1042")
      .Model()
      .Option("ID", "", given.words, "The events' ids")
      .Option("--where", "COLUMN=VALUE", given.column, "In place of ids: all that have this value");
  line["--where"].excludes("ID");

  line.Add("predict", Predict, "Print each row's posterior, and learn nothing",
           "new.csv --json\nnew.csv --explain --model cards")
      .Model()
      .Events()
      .Option("--set", "KEY=VALUE", given.settings,
              "As efda set, but for these rows alone, such as top=3 or outputs=scores; repeatable")
      .Flag("--explain", given.explain,
            "Add what each feature, word and id contributed, an interval and a novelty score");
  line.Add("project", Project, "Print each row's Fisher coordinates (lda, pda, fda or mda)",
           "new.csv --model cards")
      .Model()
      .Events();
  line.Add("subscribe", Subscribe, "Print posteriors as they come", "--count 10")
      .Model()
      .Count("Stop after this many, missed ones included")
      .Flag("--alarms", given.alarms, "Print drift alarms in their place")
      .Topic("The topic of posteriors")
      .Flag("--from-start", given.topic.from_start, "Also those that it holds already");
  line["--from-start"].needs("--kafka");
  line["--alarms"].excludes("--kafka");

  line.Add("evaluate", Evaluate, "Measure a model on a file, without a daemon",
           "rows.csv --kind all\ntrain.csv --kind lda,qda,mda --test test.csv")
      .Events()
      .Spec()
      .Option("--kind", "KIND", given.kinds,
              KindChoices() + "; to compare kinds, several with commas, or all")
      .Option("--test", "FILE", given.test_file, "Learn FILE, then score only these rows")
      .Option("--label-delay", "DELAY", given.label_delays,
              "Give each label so many events late, or so much later in event time, as in 3h; for "
              "one class, as in fraud=10d; repeatable")
      .Option("--predictions", "FILE", given.predictions_file, "Write posteriors as JSON Lines")
      .Option("--report", "FILE", given.report_file, "Write charts to one HTML file");
}

void AddQueries(CommandLine& line, Arguments& given) {
  line.Section("Looking");
  line.Add("status", Status, "Show health, endpoints, counters and models", "--wait 10")
      .Option("--wait", "SECONDS", given.wait_seconds, "How long to wait for a daemon [2]")
      .Within(0.0, 1e6);
  line.Add("watch", Watch, "Show rates, quality, alarms and refusals, live",
           "--model cards\n--json --interval 10")
      .Model("The one model to show [those that have learned most]")
      .Option("--interval", "SECONDS", given.interval_seconds, "The time between views [1]")
      .Within(0.01, 1e6)
      .Count("Stop after this many views; otherwise Ctrl-C stops it");

  line.Add("show", Show, "Show a model's statistics and parameters", "--model wear")
      .Model()
      .Flag("--all", given.all, "Do not shorten large tables");
  line.Add("quality", Quality, "Show how good the served posteriors were, and drift alarms",
           "--model cards\n--by country")
      .Model()
      .Option("--by", "COLUMN", given.column, "Also for each of its commonest values")
      .Flag("--all", given.all, "Do not shorten large tables");
  line.Add("event", ShowEvent, "Show an event, what it was served, its label, and an explanation",
           "p1042 --model cards")
      .Model()
      .Positional("ID", given.word, "The event's id");
  line.Add("pending", Pending, "List the events that are most worth labelling",
           "--count 50\n--class fraud")
      .Model()
      .Count("How many [20]")
      .Option("--class", "CLASS", given.word,
              "Those most probably of this class [the least certain]");
  line.Add("list", List, "List the models", "--json\n--prefix customer-")
      .Option("--prefix", "TEXT", given.prefix, "Only those whose names start with this");
  line.Add("refusals", Refusals, "List the latest refusals", "--count 5").Count("How many [20]");
}

void AddModelCommands(CommandLine& line, Arguments& given) {
  line.Section("Models");
  line.Add("create", Create, "Create a model",
           "wear --kind efda --feature 'hours=weibull(shape=3)'\n"
           "cards --kind lda --set half_life=30d")
      .Name()
      .Spec()
      .Option("--kind", "KIND", given.kind, KindChoices());
  line.Add("set", Set, "Change a live model's priors, decisions, outputs or memory",
           "priors=ok:0.99,fraud:0.01 --model cards")
      .Model()
      .Positional("KEY=VALUE", given.settings, "An empty value takes a setting back");
  line.Add("reset", Reset, "Make a model forget all that it has learned", "wear").Name();
  line.Add("delete", Delete, "Delete a model", "wear").Name();

  line.Add("snapshot", Snapshot, "Keep what a model has learned, under a name",
           "before-import --model cards")
      .Model()
      .Positional("NAME", given.word, "The snapshot's name")
      .Flag("--delete", given.remove, "Delete that snapshot instead");
  line.Add("snapshots", Snapshots, "List a model's snapshots", "--model cards").Model();
  line.Add("rollback", Rollback, "Return a model to a snapshot, and keep its events",
           "before-import --model cards\n2h\n2027-01-04T09:00Z")
      .Model()
      .Positional("NAME", given.word,
                  "A snapshot; or a date, or a time ago, for the last one by then");
  line.Add("promote", Promote, "Make a shadow and its source change places", "candidate").Name();

  line.Add("add-feature", AddFeature, "Declare more features in a live model",
           "'calls=poisson' --model wear")
      .Model()
      .Positional("NAME=TYPE", given.features, "As for create");
  line.Add("rename-class", RenameClass, "Give a class another name", "frad fraud")
      .Model()
      .Positional("CLASS", given.word, "Its name now")
      .Positional("NAME", given.new_name, "Its new name");
  line.Add("merge-classes", MergeClasses, "Make several classes one", "stolen phished --into fraud")
      .Model()
      .Positional("CLASS", given.words, "The classes")
      .Option("--into", "CLASS", given.new_name, "The class that they become, new or not");
  line["--into"].required();
  line.Add("drop-class", DropClass, "Unlearn classes and their events", "test")
      .Model()
      .Positional("CLASS", given.words, "The classes");
}

void AddFileCommands(CommandLine& line, Arguments& given) {
  line.Section("Files");
  const char* written = "Where to write; - is standard output";
  line.Add("export", Export, "Write a model to a file", "wear.efda --model wear")
      .Model()
      .Positional("FILE", given.file, written);
  line.Add("backup", Backup, "Write every model to a file", "all.efda")
      .Positional("FILE", given.file, written);
  line.Add("import", Import, "Create models from an export or a backup", "all.efda")
      .Model("A new name for the file's one model")
      .Positional("FILE", given.file, "What to read; - is standard input")
      .Flag("--replace", given.replace, "Replace models of the same name");
  line.Add("merge", Merge, "Add exported models' statistics to a model",
           "east.efda west.efda --model all")
      .Model()
      .Positional("FILE", given.words, "Each is merged whole, or not at all");
  line.Add("keygen", Keygen, "Make a pair of keys", "server")
      .Positional("FILE", given.file, "Writes FILE.key and FILE.pub");
}

void AddCompletion(CommandLine& line, Arguments& given) {
  const auto print_script = [](const Arguments& arguments) {
    Write(stdout, CompletionScript(arguments.word));
    return 0;
  };
  line.Add("completion", print_script, "Print a shell's script for completing these commands",
           "bash > ~/.local/share/bash-completion/completions/efda")
      .Positional("SHELL", given.word, "bash or zsh");

  line.Section("");  // Only those scripts call it.
  const auto complete = [&line](const Arguments& arguments) {
    Write(stdout, Completions(line.Outline(), arguments.word));
    return 0;
  };
  line.Add("complete", complete, "Complete a command line", "'efda le'")
      .Positional("LINE", given.word, "So far");
}

int Run(int argc, char** argv) {
  CommandLine line("The client of efdad, an online classifier.", kFooter);
  for (const auto add :
       {AddEventCommands, AddQueries, AddModelCommands, AddFileCommands, AddCompletion}) {
    add(line, line.given());
  }
  return line.Run(argc, argv);
}

}  // namespace
}  // namespace efda::cli

int main(int argc, char** argv) {
  efda::wire::SilenceProtobuf();
  try {
    return efda::cli::Run(argc, argv);
  } catch (const std::exception& error) {
    efda::cli::Say("{}", efda::Printable(error.what()));
    return 1;
  }
}
