// Reads the command line, and runs the command that it names. Only command_line.cc includes CLI11.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <variant>

#include "cli/commands/arguments.h"
#include "usage/parsing.h"

namespace CLI {  // NOLINT(readability-identifier-naming): the library's name.
class Option;
}

namespace efda::cli {

// An option belongs to the latest command.
class CommandLine {
 public:
  // With a vector, an option may be repeated.
  using Field = std::variant<std::string*, std::optional<std::string>*, std::vector<std::string>*,
                             double*, std::optional<double>*, std::optional<std::uint64_t>*>;

  CommandLine(const char* help, const char* footer);
  ~CommandLine();

  int Run(int argc, char** argv);
  [[nodiscard]] usage::Outline Outline() const;

  // The heading in --help of the commands that follow. An empty one hides them.
  void Section(const char* heading) { section_ = heading; }

  // A command returns its exit status, or throws Error. Each line of `examples` is one use of it.
  // The result is what its options fill.
  template <typename Own>
  Own& Add(const char* name, int (*command)(const Own&), const char* help, const char* examples) {
    const auto own = std::make_shared<Own>();
    AddCommand(name, help, examples, [own, command](const Arguments& common) {
      static_cast<Arguments&>(*own) = common;
      return command(*own);
    });
    return *own;
  }

  CommandLine& Option(const char* name, const char* type, Field field, const std::string& help);
  CommandLine& Flag(const char* name, bool* field, const char* help);
  CommandLine& Positional(const char* value, Field field, const char* help);

  // Rules for the latest option, or for the one that is selected.
  CommandLine& Select(const char* option);
  CommandLine& Required();
  CommandLine& Within(double lowest, double highest);
  CommandLine& Needs(const char* other);
  CommandLine& Excludes(const char* other);

  // The rest are options that several commands have.
  CommandLine& Model(const char* help = "The model [default]");
  CommandLine& Name();
  CommandLine& Labels(RowArguments& rows);
  CommandLine& Events(RowArguments& rows);
  CommandLine& Spec(TypedSpec& spec);
  CommandLine& Count(std::optional<std::uint64_t>* count, const char* help);

  // Options that follow stand under its heading too.
  CommandLine& Kafka(Topic& topic, const char* help);

 private:
  using Command = std::function<int(const Arguments&)>;

  void AddCommand(const char* name, const char* help, const char* examples, Command command);
  void AddCommon();

  std::unique_ptr<CLI::App> program_;
  Arguments common_;
  Command chosen_;

  const char* section_ = "";
  const char* heading_ = "";
  CLI::App* command_;
  CLI::Option* latest_ = nullptr;
};

// As in "lda, qda or glm [lda]".
std::string KindChoices();

// Each is in the file of its commands.
void AddSendCommands(CommandLine& line);
void AddScoreCommands(CommandLine& line);
void AddEvaluateCommand(CommandLine& line);
void AddQueryCommands(CommandLine& line);
void AddWatchCommand(CommandLine& line);
void AddEventCommands(CommandLine& line);
void AddModelCommands(CommandLine& line);
void AddSnapshotCommands(CommandLine& line);
void AddFileCommands(CommandLine& line);
void AddCompletionCommands(CommandLine& line);

}  // namespace efda::cli
