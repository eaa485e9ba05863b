// efda evaluate: the daemon's engine, in this process. Several kinds are compared in one pass.
#include <unistd.h>

#include <list>
#include <memory>

#include <absl/strings/str_split.h>

#include "base/file.h"
#include "base/spelling.h"
#include "base/text.h"
#include "cli/commands/candidate.h"
#include "cli/commands/command_line.h"
#include "cli/commands/doubts.h"
#include "cli/commands/report_file.h"
#include "cli/commands/source.h"
#include "cli/output/console.h"
#include "cli/output/json.h"
#include "cli/output/quantities.h"
#include "cli/output/text_table.h"
#include "wire/models.h"

namespace efda::cli {
namespace {

struct EvaluateArguments : RowArguments {
  TypedSpec spec;
  std::vector<std::string> kinds;
  std::vector<std::string> label_delays;
  std::optional<std::string> test_file;
  std::optional<std::string> predictions_file;
  std::optional<std::string> report_file;
};

using Pass = Candidate::Pass;

// In a comparison, each kind gets the settings and the families that it has.
Spec SpecFor(const Kind& kind, Spec spec) {
  spec.kind = kind.name;
  const std::vector<std::string> keys = Model::KeysOf(kind.name);
  std::erase_if(spec.settings,
                [&](const auto& entry) { return std::ranges::count(keys, entry.first) == 0; });

  for (Spec::Declaration& feature : spec.features) {
    const bool is_family = ValueTypeOf(feature.type) == ValueType::kNumber;
    if (is_family && !kind.takes_families) feature.type = kPlainNumber;
  }
  return spec;
}

std::vector<Spec> SpecsOf(const EvaluateArguments& arguments) {
  std::vector<const Kind*> kinds;
  for (const std::string& list : arguments.kinds) {
    for (const std::string& name : std::vector<std::string>(absl::StrSplit(list, ','))) {
      const std::span named = name == "all" ? Kinds() : std::span(&FindKind(name), 1);
      for (const Kind& kind : named) kinds.push_back(&kind);
    }
  }

  Spec given = arguments.spec.Parse();
  given.kind = kinds.empty() ? "" : kinds[0]->name;
  if (kinds.size() <= 1) return {given};

  // A model that takes any family checks them, and spells them out.
  given.features = Model(Spec{.kind = "efda", .features = given.features}).spec().features;
  Settings unused = given.settings;
  std::vector<Spec> specs;
  for (const Kind* kind : kinds) {
    for (const auto& [key, value] : specs.emplace_back(SpecFor(*kind, given)).settings)
      unused.erase(key);
  }
  if (unused.empty()) return specs;

  Speller speller(unused.begin()->first);
  for (const Kind* kind : kinds) {
    for (const std::string& key : Model::KeysOf(kind->name)) speller.Consider(key);
  }
  throw Error(Cause::kInvalid, "none of these kinds has the setting {}{}",
              Quoted(unused.begin()->first), speller.Hint());
}

// What a file that has been read leaves the results to mean.
void Review(const EvaluateArguments& arguments, Pass pass, const Source& source,
            const LabelOrder& order, const Pace& pace) {
  if (source.has_only_ids()) {
    if (pass != Pass::kTest) throw Error(Cause::kInvalid, "{}", source.ExplainNoLabels());
    if (!arguments.predictions_file) {
      throw Error(Cause::kInvalid, "{}. To get only its posteriors, give --predictions",
                  source.ExplainNoLabels());
    }
    Say("{} has no labels, so its posteriors are written and not measured", source.name());
  }
  pass == Pass::kTest ? source.NoteLacking() : source.NoteAbsent();

  if (order.IsSorted()) {
    Say("{} is sorted by class, so the order of its rows gave the class away and these figures "
        "mislead; shuffle the rows, or score other rows with --test",
        source.name());
  }

  if (pass != Pass::kTestThenLearn) return;
  const Delays delays(arguments.label_delays);
  const auto events = static_cast<std::uint64_t>(delays.in_seconds ? 0 : delays.usual);
  const std::uint64_t early = std::min(events + 1, source.rows());
  if (events > 0 && 2 * early > source.rows()) {
    Say("with --label-delay {}, {} of {} came before the first label. Such rows count as errors",
        events, early, Counted(source.rows(), "row"));
  }
  if (arguments.label_delays.empty() && pace.IsFast()) {
    Say("most rows of {} follow the one before within a minute, and each label was learned before "
        "the "
        "next row was scored. If labels really take longer, these figures flatter: give "
        "--label-delay, as in 3h",
        source.name());
  }
}

// A file whose ids name customers, say, has far fewer events than rows.
void NoteRepeats(const Source& source, const Repeats& repeats) {
  if (repeats.duplicates + repeats.corrections == 0) return;

  Say("{}: {} of {} repeat an earlier id, so they were taken as {} and {}, and not as events. If "
      "the ids name something else, such as customers, give --id-column none",
      source.name(), repeats.duplicates + repeats.corrections, Counted(source.rows(), "row"),
      Counted(repeats.duplicates, "duplicate"), Counted(repeats.corrections, "correction"));
}

// Returns how many rows the file's reader refused. A row that several kinds refuse is reported
// once.
std::uint64_t Run(const EvaluateArguments& arguments, const std::string& path, Pass pass,
                  std::list<Candidate>& candidates, std::optional<ReportFile>& charts) {
  Source source(path, arguments,
                wire::Summarise("", candidates.front().model(), /*with_features=*/true).spec());
  source.RequireLabels();
  const auto note_unread = [&](const LineError& error) {
    if (charts) charts->NoteRefusal(nullptr, path, error);
  };
  source.on_refusal = note_unread;
  source.Expect(candidates.front().model().schema());
  for (const Candidate& candidate : candidates) source.ExpectKind(candidate.model().spec().kind);

  std::uint64_t by_models = 0;
  const auto report = [&](const auto& take) {
    std::map<std::uint64_t, LineError> errors;
    for (Candidate& candidate : candidates) {
      for (const LineError& error : take(candidate)) {
        errors.emplace(error.line, error);
        if (charts) charts->NoteRefusal(&candidate, path, error);
      }
    }
    source.on_refusal = nullptr;
    for (const auto& [line, error] : errors) source.Refuse(line, error.column, error.message);
    source.on_refusal = note_unread;
    by_models += errors.size();
  };

  LabelOrder order;
  Pace pace;
  for (Chunk chunk; source.Read(chunk);) {
    if (pass == Pass::kTestThenLearn && source.has_classes()) order.Add(chunk.batch.labels);
    pace.Add(chunk.batch.times);
    if (pass == Pass::kTest) source.NoteUnmatched(chunk.batch);
    report([&](Candidate& candidate) {
      const auto start = ReportFile::Clock::now();
      std::vector<LineError> refused = candidate.Take(chunk, pass);
      if (charts) charts->NoteChunk(candidate, chunk, pass, start);
      return refused;
    });
  }
  report([](Candidate& candidate) { return candidate.Finish(); });
  Review(arguments, pass, source, order, pace);
  if (pass != Pass::kTest) NoteRepeats(source, candidates.front().repeats());
  return source.refused() - by_models;
}

using OpenFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

// `others` are the files that it must not overwrite.
void CheckOutput(const std::optional<std::string>& path, std::string_view what,
                 const std::vector<std::optional<std::string>>& others) {
  if (!path || path == "-") return;

  for (const std::optional<std::string>& other : others) {
    if (std::error_code ignored;
        other && (other == path || std::filesystem::equivalent(*path, *other, ignored))) {
      throw Error(Cause::kInvalid, "the {} would overwrite {}", what, Printable(*other));
    }
  }
}

// The file is private, and takes the place of an earlier one only if `write` succeeds.
void WithOutput(const std::optional<std::string>& path,
                const std::function<void(std::FILE*)>& write) {
  if (!path || path == "-") return write(path ? stdout : nullptr);

  const auto fill = [&](const File& file) {
    const OpenFile stream(fdopen(dup(file.descriptor()), "w"), std::fclose);
    if (stream) write(stream.get());
    if (!stream || std::fflush(stream.get()) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot write " + *path);
    }
  };
  FillFile(*path, fill, IfExists::kReplace);
}

void Check(const EvaluateArguments& arguments, const std::vector<Spec>& specs) {
  const Delays delays(arguments.label_delays);
  CheckOutput(arguments.predictions_file, "predictions", {arguments.file, arguments.test_file});
  CheckOutput(arguments.report_file, "report",
              {arguments.file, arguments.test_file, arguments.predictions_file});
  for (const Spec& spec : specs) {
    const Model model(spec);
    if (std::isfinite(model.classifier().forgetting().Seconds()) && !arguments.reader.time_column) {
      throw Error(Cause::kInvalid,
                  "a half-life that is a time needs the events' times: give --time-column");
    }
    if ((delays.in_seconds || model.policy().label_deadline > 0) && !arguments.reader.time_column) {
      throw Error(
          Cause::kInvalid,
          "a delay or a deadline that is a time needs the events' times: give --time-column");
    }
    const auto most =
        static_cast<double>(model.policy().retention.MostEvents(/*is_on_disk=*/false));
    if (delays.longest() > 0 && (delays.in_seconds ? 1 : delays.longest()) >= most) {
      throw Error(Cause::kInvalid, "--label-delay needs memory_events to be above it");
    }
    if (model.schema().numeric_label && specs.size() > 1) {
      throw Error(Cause::kInvalid, "a regression cannot be compared with classifiers");
    }
  }
  if (arguments.report_file == "-") throw Error(Cause::kInvalid, "--report needs a file's name");
  if (specs.size() > 1 && arguments.predictions_file) {
    throw Error(Cause::kInvalid, "--predictions is for one kind at a time");
  }
}

// Either file may be null.
Json Measure(const EvaluateArguments& arguments, const std::vector<Spec>& specs,
             std::FILE* predictions, std::FILE* report) {
  std::list<Candidate> candidates;
  for (const Spec& spec : specs)
    candidates.emplace_back(spec, Delays(arguments.label_delays), predictions);

  std::optional<ReportFile> charts;
  if (report != nullptr) {
    const std::string tested = arguments.test_file ? ", tested on " + *arguments.test_file : "";
    charts.emplace(arguments.file + tested, candidates);
  }

  std::uint64_t unreadable =
      Run(arguments, arguments.file, arguments.test_file ? Pass::kLearn : Pass::kTestThenLearn,
          candidates, charts);
  if (arguments.test_file)
    unreadable += Run(arguments, *arguments.test_file, Pass::kTest, candidates, charts);
  if (charts) charts->Write(report);

  Json results = Json::array();
  for (const Candidate& candidate : candidates) results.push_back(candidate.Result(unreadable));
  return results;
}

int Evaluate(const EvaluateArguments& arguments) {
  const std::vector<Spec> specs = SpecsOf(arguments);
  Check(arguments, specs);

  Json results;
  WithOutput(arguments.predictions_file, [&](std::FILE* predictions) {
    WithOutput(arguments.report_file, [&](std::FILE* report) {
      results = Measure(arguments, specs, predictions, report);
    });
  });
  if (arguments.json) {
    PrintJson(results.size() == 1 ? results[0] : Json{{"results", results}});
  } else {
    PrintRecords(results);
  }
  const auto is_whole = [](const Json& result) { return result["refused"] == 0; };
  return std::ranges::all_of(results, is_whole) ? 0 : 1;
}

}  // namespace

void AddEvaluateCommand(CommandLine& line) {
  auto& given = line.Add("evaluate", Evaluate, "Measure a model on a file, without a daemon",
                         "rows.csv --kind all\ntrain.csv --kind lda,qda,mda --test test.csv");
  line.Events(given)
      .Spec(given.spec)
      .Option("--kind", "KIND", &given.kinds,
              KindChoices() + "; to compare kinds, several with commas, or all")
      .Option("--test", "FILE", &given.test_file, "Learn FILE, then score only these rows")
      .Option("--label-delay", "DELAY", &given.label_delays,
              "Give each label so many events late, or so much later in event time, as in 3h; for "
              "one class, as in fraud=10d; repeatable")
      .Option("--predictions", "FILE", &given.predictions_file, "Write posteriors as JSON Lines")
      .Option("--report", "FILE", &given.report_file, "Write charts to one HTML file");
}

}  // namespace efda::cli
