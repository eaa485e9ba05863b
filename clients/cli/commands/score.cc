// efda predict, efda project and efda subscribe.
#include <deque>

#include "base/spelling.h"
#include "cli/commands/command_line.h"
#include "cli/commands/interrupt.h"
#include "cli/commands/source.h"
#include "cli/kafka/topics.h"
#include "cli/output/console.h"
#include "cli/output/json.h"
#include "cli/output/posterior_printer.h"
#include "cli/output/quality.h"
#include "cli/output/quantities.h"
#include "client/control.h"
#include "client/subscriber.h"
#include "engine/engine.h"

namespace efda::cli {
namespace {

struct PredictArguments : RowArguments {
  TypedSpec spec;
  bool explain = false;
};

struct SubscribeArguments : Arguments {
  std::optional<std::uint64_t> count;
  bool alarms = false;
  Topic topic;
  bool from_start = false;
};

constexpr std::size_t kPendingChunks = 4;
constexpr std::size_t kPendingProbabilities = std::size_t{1} << 20;

using Format = PosteriorPrinter::Format;

void PrintOutcome(const v1::Outcome& outcome, std::vector<std::uint64_t> lines, Source& source,
                  PosteriorPrinter& printer) {
  for (const v1::Refusal& refusal : outcome.refusals()) {
    source.Refuse(std::exchange(lines.at(refusal.row()), 0), refusal.column(), refusal.message());
  }
  std::erase(lines, 0);

  std::span<const std::uint64_t> rest = lines;
  for (const v1::Posteriors& posteriors : outcome.posteriors()) {
    if (posteriors.rows() > rest.size()) throw Error(Cause::kMalformed, "too many posteriors");
    printer.Print(posteriors, posteriors.rows(), rest);
    rest = rest.subspan(posteriors.rows());
  }
}

void SayIfUntrained(const v1::ModelSummary& summary, const Source& source) {
  if (summary.learned() == 0) {
    Say("the model {} has learned nothing yet, so it predicts nothing: see efda learn",
        summary.name());
  } else if (summary.classes() == 1 && source.has_classes()) {
    Say("the model {} knows only one class, and predicts nothing until it knows two. If only one "
        "is ever reported, set default_label and label_deadline",
        summary.name());
  }
}

// The model's name, with a note if there is no such model.
std::string NameForSubscriber(const Arguments& arguments) {
  std::string name(ModelName(arguments.model));
  if (name == ModelName("")) return name;

  client::Control control(arguments.Target());
  if (control.Find(name)) return name;

  const v1::Status status = control.Status();  // One page of names is enough for a hint.
  Speller speller(name);
  for (const v1::ModelSummary& model : status.models()) speller.Consider(model.name());
  return fmt::format("{}, which does not exist yet{}", name, speller.Hint());
}

int Score(const RowArguments& given, Settings settings, Format format) {
  RowArguments arguments = given;
  client::Control control(arguments.Target());
  const v1::ModelSummary summary = control.Summary(arguments.model);

  ReaderOptions& options = arguments.reader;
  options.unlabelled = true;
  options.chunk_rows =
      std::min(options.chunk_rows, kPendingProbabilities / (summary.classes() + 1));
  Source source(arguments.file, arguments, summary.spec());
  PosteriorPrinter printer(stdout, arguments.json ? Format::kJson : format);
  SayIfUntrained(summary, source);

  std::deque<std::vector<std::uint64_t>> pending_lines;
  const auto print_until = [&](std::size_t pending) {
    for (; pending_lines.size() > pending; pending_lines.pop_front()) {
      PrintOutcome(control.channel().Receive().reply.outcome(), std::move(pending_lines.front()),
                   source, printer);
    }
  };

  Query query{std::move(settings), /*first_draw=*/0};
  for (Chunk chunk; source.Read(chunk);) {
    source.NoteUnmatched(chunk.batch);
    v1::Request request = client::PredictRequest(arguments.model, chunk.batch, query);
    *query.first_draw += chunk.batch.rows;
    control.channel().Send(request);
    pending_lines.push_back(chunk.lines);
    print_until(source.WouldWait() ? 0 : kPendingChunks);
  }
  print_until(0);
  source.NoteLacking();
  return source.refused() == 0 ? 0 : 1;
}

int SubscribeToAlarms(const SubscribeArguments& arguments) {
  const std::string name = NameForSubscriber(arguments);
  client::AlarmSubscriber subscriber(arguments.Target(), arguments.model);
  CatchInterrupts();
  Say("subscribed to the drift alarms of {}", name);

  for (std::uint64_t left = arguments.count.value_or(UINT64_MAX); left > 0 && interrupted == 0;) {
    const std::optional<v1::Alarm> alarm = subscriber.Next(std::chrono::milliseconds(200));
    if (!alarm) continue;
    arguments.json ? PrintJson(ToJson(*alarm)) : Print("{}\n", Describe(*alarm));
    --left;
  }
  return 0;
}

int Predict(const PredictArguments& arguments) {
  Settings settings = arguments.spec.Parse().settings;
  if (arguments.explain) {
    std::string& outputs = settings["outputs"];
    outputs += outputs.empty() ? "explanation,novelty" : ",explanation,novelty";
  }
  return Score(arguments, std::move(settings), Format::kText);
}

int Project(const RowArguments& arguments) {
  return Score(arguments, {{"outputs", "coordinates"}}, Format::kCoordinates);
}

int Subscribe(const SubscribeArguments& arguments) {
  if (!arguments.topic.brokers.empty())
    return SubscribeToTopic(arguments, arguments.topic, arguments.from_start, arguments.count);
  if (arguments.alarms) return SubscribeToAlarms(arguments);
  const std::string name = NameForSubscriber(arguments);
  client::Subscriber subscriber(arguments.Target(), arguments.model);
  CatchInterrupts();
  Say("subscribed to the posteriors of {}", name);

  PosteriorPrinter printer(stdout, arguments.json ? Format::kJson : Format::kText);
  bool has_missed = false;
  for (std::uint64_t left = arguments.count.value_or(UINT64_MAX); left > 0 && interrupted == 0;) {
    const auto received = subscriber.Next(std::chrono::milliseconds(200));
    if (!received) continue;

    if (received->restarted) Say("the daemon or the model has started again");
    if (received->missed > 0) {
      Say("gap: missed {}", Counted(received->missed, "posterior"));
      left -= std::min(left, received->missed);
      has_missed = true;
    }

    const std::size_t rows = std::min<std::uint64_t>(left, received->posteriors.rows());
    printer.Print(received->posteriors, rows, {});
    left -= rows;
  }
  return has_missed ? 1 : 0;
}

}  // namespace

void AddScoreCommands(CommandLine& line) {
  auto& predict = line.Add("predict", Predict, "Print each row's posterior, and learn nothing",
                           "new.csv --json\nnew.csv --explain --model cards");
  line.Model()
      .Events(predict)
      .Option("--set", "KEY=VALUE", &predict.spec.settings,
              "As efda set, but for these rows alone, such as top=3 or outputs=scores; repeatable")
      .Flag("--explain", &predict.explain,
            "Add what each feature, word and id contributed, an interval and a novelty score");

  auto& project =
      line.Add("project", Project, "Print each row's Fisher coordinates (lda, pda, fda or mda)",
               "new.csv --model cards");
  line.Model().Events(project);

  auto& subscribe = line.Add("subscribe", Subscribe, "Print posteriors as they come", "--count 10");
  line.Model()
      .Count(&subscribe.count, "Stop after this many, missed ones included")
      .Flag("--alarms", &subscribe.alarms, "Print drift alarms in their place")
      .Kafka(subscribe.topic, "The topic of posteriors")
      .Flag("--from-start", &subscribe.from_start, "Also those that it holds already")
      .Needs("--kafka")
      .Select("--alarms")
      .Excludes("--kafka");
}

}  // namespace efda::cli
