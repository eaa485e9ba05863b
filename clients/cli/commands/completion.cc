#include "cli/commands/completion.h"

#include <cstdlib>
#include <map>

#include <boost/tokenizer.hpp>

#include "base/text.h"
#include "cli/commands/command_line.h"
#include "cli/output/console.h"
#include "client/control.h"
#include "engine/model.h"
#include "family/catalogue.h"

namespace efda::cli {
namespace {

struct CompletionArguments : Arguments {
  std::string shell;
};

struct CompleteArguments : Arguments {
  std::string line;
  const CommandLine* program = nullptr;
};

using Words = std::map<std::string, std::string>;  // With their meanings.

// Without the program's name. The last is the word being typed, and may be empty.
std::vector<std::string> SplitLine(const std::string& line) {
  using Separator = boost::escaped_list_separator<char>;
  const Separator separator("\\", " ", "\"'");
  std::vector<std::string> words;
  for (const std::string& word : boost::tokenizer<Separator>(line, separator)) {
    if (!words.empty() && words.back().empty()) words.pop_back();
    words.push_back(word);
  }
  if (!words.empty()) words.erase(words.begin());
  return words;
}

// What the words before the cursor have said.
class Context {
 public:
  explicit Context(const usage::Outline& program) : command_(&program) {}

  void Take(const std::string& word) {
    if (awaiting_ != nullptr) {
      values_[std::exchange(awaiting_, nullptr)->flag] = word;
    } else if (word.starts_with("--")) {
      const std::size_t equals = word.find('=');
      const usage::Option* option = command_->FindOption(word.substr(0, equals));
      if (option != nullptr && !option->value.empty()) awaiting_ = option;
      if (awaiting_ != nullptr && equals != std::string::npos) Take(word.substr(equals + 1));
    } else if (const usage::Outline* command = command_->FindCommand(word)) {
      command_ = command;
    } else {
      ++positionals_;
    }
  }

  [[nodiscard]] const usage::Outline& command() const { return *command_; }
  [[nodiscard]] bool awaits_value() const { return awaiting_ != nullptr; }

  // That of which the next word is a value. Null if there is none.
  [[nodiscard]] const usage::Option* NextOption() const {
    if (awaiting_ != nullptr) return awaiting_;
    for (std::size_t place = 0; const usage::Option& option : command_->options) {
      if (option.positional && (place++ == positionals_ || option.repeats)) return &option;
    }
    return nullptr;
  }

  [[nodiscard]] std::optional<std::string> Value(const std::string& flag) const {
    const auto entry = values_.find(flag);
    if (entry == values_.end()) return std::nullopt;

    const char* home = std::getenv("HOME");
    const std::string& value = entry->second;
    return value.starts_with("~/") && home != nullptr ? home + value.substr(1) : value;
  }

  // A key press cannot wait long.
  [[nodiscard]] client::Control Daemon() const {
    return client::Control(Arguments{.state_dir = Value("--state-dir"),
                                     .control = Value("--control"),
                                     .key = Value("--key"),
                                     .server_key = Value("--server-key"),
                                     .timeout_seconds = 1}
                               .Target(/*wait_seconds=*/0));
  }

 private:
  const usage::Outline* command_;
  const usage::Option* awaiting_ = nullptr;
  std::size_t positionals_ = 0;
  std::map<std::string, std::string> values_;
};

Words CommandsAndOptions(const usage::Outline& command, const std::string& typed) {
  Words words;
  if (typed.starts_with('-') || command.commands.empty()) {
    for (const usage::Option& option : command.options) words[option.flag] = option.help;
  }
  for (const usage::Outline& entry : command.commands) words[entry.name] = entry.help;
  return words;
}

Words Models(const Context& context, const std::string& typed) {
  constexpr std::uint32_t kOffered = 200;

  Words words;
  client::Control control = context.Daemon();
  const auto add = [&](const std::string& after, std::uint32_t limit) {
    const v1::Status status = control.Status({.prefix = typed, .after = after, .limit = limit});
    for (const v1::ModelSummary& model : status.models()) words[model.name()] = model.spec().kind();
    return status.more_models();
  };
  if (!add("", kOffered) || words.empty()) return words;

  // A shell types what all offers have in common, so they must part wherever later names do.
  const std::string last = words.rbegin()->first;
  for (std::size_t size = typed.size() + 1; size <= last.size(); ++size) {
    add(last.substr(0, size) + '\x7f', 1);
  }
  return words;
}

Words Classes(const Context& context) {
  Words words;
  const v1::ModelReport report = context.Daemon().Show(context.Value("--model").value_or(""));
  for (const v1::ModelReport::Class& entry : report.classes()) words[entry.name()];
  return words;
}

// Any list of kinds with commas goes on from its last.
Words KindsAfter(const std::string& typed) {
  Words words;
  const std::string earlier = typed.substr(0, typed.rfind(',') + 1);
  for (const Kind& kind : Kinds()) words[earlier + std::string(kind.name)];
  return words;
}

// Those of the kind that the line names, or else of every kind.
Words Keys(const Context& context) {
  const std::string named = context.Value("--kind").value_or("");
  const bool is_one = std::ranges::count(Kinds(), named, &Kind::name) > 0;

  Words words;
  for (const Kind& kind : Kinds()) {
    if (is_one && kind.name != named) continue;
    for (const std::string& key : Model::KeysOf(kind.name)) words[key + "="];
  }
  return words;
}

Words Types() {
  Words words;
  for (const ValueType type :
       {ValueType::kCategory, ValueType::kText, ValueType::kTime, ValueType::kSparse}) {
    words[std::string(TypeName(type))];
  }
  for (const std::string_view name : TypeNames()) words[std::string(name)];
  return words;
}

Words Values(const Context& context, const usage::Option& option, const std::string& typed) {
  const bool is_assigned = typed.find('=') != std::string::npos;
  if (option.flag == "--model" && context.command().name != "create") return Models(context, typed);
  if (option.value == "CLASS") return Classes(context);
  if (option.value == "KIND") return KindsAfter(typed);
  if (option.value == "KEY=VALUE" && !is_assigned) return Keys(context);
  if (option.value == "NAME=TYPE" && is_assigned) return Types();
  if (option.value == "ORDER") return {{"dmy", "Day first"}, {"mdy", "Month first"}};
  if (option.value == "SHELL") return {{"bash", ""}, {"zsh", ""}};
  return {};
}

std::string Offer(const Words& words, const std::string& typed) {
  const std::string start = typed.substr(typed.rfind('=') + 1);
  std::string answer = "words\n";
  for (const auto& [word, meaning] : words) {
    if (word.empty() || !word.starts_with(start) || Printable(word) != word) continue;
    answer += word + "\t" + Printable(meaning) + "\n";
  }
  return answer;
}

// First a line: "files", "directories" or "words". Then each word on a line, with a tab and its
// meaning. A word takes the place of what follows the last space or `=`.
std::string Completions(const usage::Outline& program, const std::string& line) {
  std::vector<std::string> words = SplitLine(line);
  if (words.empty()) return "words\n";

  std::string typed = std::move(words.back());
  words.pop_back();
  if (const std::size_t equals = typed.find('=');
      typed.starts_with("--") && equals < typed.size()) {
    words.push_back(typed.substr(0, equals));
    typed.erase(0, equals + 1);
  }

  Context context(program);
  for (const std::string& word : words) context.Take(word);

  const usage::Option* option = context.NextOption();
  if (option == nullptr || (typed.starts_with('-') && !context.awaits_value())) {
    return Offer(CommandsAndOptions(context.command(), typed), typed);
  }
  if (option->value.starts_with("FILE") || option->value == "KEY") return "files\n";
  if (option->value == "DIR") return "directories\n";
  return Offer(Values(context, *option, typed), typed);
}

int PrintScript(const CompletionArguments& arguments) {
  Write(stdout, CompletionScript(arguments.shell));
  return 0;
}

int Complete(const CompleteArguments& arguments) {
  Write(stdout, Completions(arguments.program->Outline(), arguments.line));
  return 0;
}

}  // namespace

void AddCompletionCommands(CommandLine& line) {
  auto& script =
      line.Add("completion", PrintScript, "Print a shell's script for completing these commands",
               "bash > ~/.local/share/bash-completion/completions/efda");
  line.Positional("SHELL", &script.shell, "bash or zsh");

  line.Section("");  // Only those scripts call it.
  auto& complete = line.Add("complete", Complete, "Complete a command line", "'efda le'");
  complete.program = &line;
  line.Positional("LINE", &complete.line, "So far");
}

}  // namespace efda::cli
