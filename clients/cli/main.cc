// efda: its commands, in the order of its help. Each file of commands declares its own options.

#include "base/text.h"
#include "cli/commands/command_line.h"
#include "cli/output/console.h"
#include "wire/parse.h"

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

int Run(int argc, char** argv) {
  CommandLine line("The client of efdad, an online classifier.", kFooter);
  line.Section("Events");
  AddSendCommands(line);
  AddScoreCommands(line);
  AddEvaluateCommand(line);

  line.Section("Looking");
  AddQueryCommands(line);
  AddWatchCommand(line);
  AddEventCommands(line);

  line.Section("Models");
  AddModelCommands(line);
  AddSnapshotCommands(line);

  line.Section("Files");
  AddFileCommands(line);
  AddCompletionCommands(line);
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
