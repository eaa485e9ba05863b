// efda evaluate: the daemon's engine, in this process. Several kinds are compared in one pass.
#include <list>
#include <memory>

#include <absl/strings/str_split.h>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/commands/source.h"
#include "cli/output/console.h"
#include "cli/output/json.h"
#include "cli/output/posterior_printer.h"
#include "cli/output/text_table.h"
#include "engine/metrics.h"
#include "wire/models.h"
#include "wire/posteriors.h"

namespace efda::cli {
namespace {

enum class Pass : std::uint8_t { kLearn, kTestThenLearn, kTest };

// In a comparison, each kind gets the settings and the families that it has.
Spec SpecFor(const Kind& kind, Spec spec) {
  spec.kind = kind.name;
  const std::vector<std::string> keys = Model::KeysOf(kind.name);
  std::erase_if(spec.settings,
                [&](const auto& entry) { return std::ranges::count(keys, entry.first) == 0; });

  for (Spec::Declaration& feature : spec.features) {
    if (!kind.takes_families && feature.type != kCategorical) feature.type = kPlainNumber;
  }
  return spec;
}

std::vector<Spec> SpecsOf(const Arguments& arguments) {
  std::vector<const Kind*> kinds;
  for (const std::string& list : arguments.kinds) {
    for (const std::string& name : std::vector<std::string>(absl::StrSplit(list, ','))) {
      if (name != "all") kinds.push_back(&FindKind(name));
      for (const Kind& kind : name == "all" ? Kinds() : std::span<const Kind>())
        kinds.push_back(&kind);
    }
  }

  Spec given = arguments.Spec();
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
  throw Error(Cause::kInvalid, "none of these kinds has the setting {}",
              Quoted(unused.begin()->first));
}

class Candidate {
 public:
  Candidate(const Spec& spec, std::FILE* predictions)
      : model_(spec), writer_([this](v1::Posteriors& posteriors) {
          printer_->Print(posteriors, posteriors.rows(), lines_);
          lines_.erase(lines_.begin(), lines_.begin() + posteriors.rows());
        }) {
    if (predictions != nullptr) printer_.emplace(predictions, PosteriorPrinter::Format::kJson);
  }
  Candidate(const Candidate&) = delete;

  [[nodiscard]] const Model& model() const { return model_; }

  std::vector<Refusal> Take(const Chunk& chunk, Pass pass) {
    const Sink judge = [&](const Scored& scored) { Judge(chunk, scored); };
    Applied applied = pass == Pass::kTest ? model_.Predict(chunk.batch, judge)
                                          : model_.Apply(chunk.batch, Time(),
                                                         pass == Pass::kLearn ? Sink() : judge);
    writer_.Flush();
    refused_ += applied.refusals.size();
    return std::move(applied.refusals);
  }

  [[nodiscard]] Json Result(std::uint64_t unreadable) const {
    Json result{{"kind", model_.spec().kind}};
    if (model_.schema().numeric_label) {
      result.update({{"events", errors_.events()},
                     {"rmse", errors_.RootMeanSquaredError()},
                     {"mae", errors_.MeanAbsoluteError()}});
    } else {
      result.update({{"events", metrics_.events()},
                     {"accuracy", metrics_.Accuracy()},
                     {"log_loss", metrics_.LogLoss()},
                     {"ece", metrics_.CalibrationError()}});
    }
    result.update({{"learned", model_.classifier().learned()}, {"refused", refused_ + unreadable}});
    return result;
  }

 private:
  [[nodiscard]] std::int32_t ClassOf(std::string_view label, const Scored& scored) const {
    const std::int32_t k = model_.schema().classes().Find(label);
    return std::cmp_less(k, scored.classes.size()) ? k : kNone;
  }

  void JudgeSoft(const Batch& batch, const Scored& scored, std::size_t i, double weight) {
    auto add = &Metrics::Add;
    for (std::size_t j = 0; const double share : batch.Shares(scored.rows[i])) {
      const std::int32_t k = ClassOf(batch.soft_classes[j++], scored);
      if (std::isnan(share) || share == 0) continue;
      (metrics_.*std::exchange(add, &Metrics::AddShare))(scored.probabilities[i], k, weight * share,
                                                         scored.Decided(i));
    }
  }

  void Judge(const Chunk& chunk, const Scored& scored) {
    const Batch& batch = chunk.batch;
    for (std::size_t i = 0; i < scored.rows.size(); ++i) {
      const std::size_t row = scored.rows[i];
      const std::string_view label = batch.labels[row];
      const double weight = batch.weights.empty() ? 1 : batch.weights[row];
      if (printer_) lines_.push_back(chunk.lines[row]);

      if (label.empty()) {
        JudgeSoft(batch, scored, i, weight);
      } else if (model_.schema().numeric_label) {
        errors_.Add(scored.extras[0].values[i][0], ParseNumber(label).value(), weight);
      } else {
        metrics_.Add(scored.probabilities[i], ClassOf(label, scored), weight, scored.Decided(i));
      }
    }
    if (printer_) writer_.Add("", batch.ids, scored);
  }

  Model model_;
  Metrics metrics_;
  RegressionMetrics errors_;
  std::uint64_t refused_ = 0;

  std::optional<PosteriorPrinter> printer_;
  wire::PosteriorWriter writer_;
  std::vector<std::uint64_t> lines_;  // Of the rows that the writer has, and the printer has not.
};

// Returns how many rows the file's reader refused. A row that several kinds refuse is reported
// once.
std::uint64_t Run(const Arguments& arguments, const std::string& path, Pass pass,
                  std::list<Candidate>& candidates) {
  Source source(path, arguments,
                wire::Summarise("", candidates.front().model(), /*with_features=*/true).spec());
  source.RequireLabels();

  std::uint64_t by_models = 0;
  for (Chunk chunk; source.Read(chunk);) {
    if (pass == Pass::kTest) source.NoteUnmatched(chunk.batch);
    std::map<std::size_t, Refusal> refusals;
    for (Candidate& candidate : candidates) {
      for (const Refusal& refusal : candidate.Take(chunk, pass))
        refusals.emplace(refusal.row, refusal);
    }
    for (const auto& [row, refusal] : refusals) {
      source.Refuse(chunk.lines[row], refusal.column, refusal.message);
    }
    by_models += refusals.size();
  }
  return source.refused() - by_models;
}

using OpenFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

OpenFile OpenPredictions(const Arguments& arguments) {
  if (!arguments.predictions_file) return {nullptr, std::fclose};
  const std::string& path = *arguments.predictions_file;
  if (path == "-") return {stdout, std::fflush};

  for (const std::string& input : {arguments.file, arguments.test_file.value_or("")}) {
    if (std::error_code ignored; std::filesystem::equivalent(path, input, ignored)) {
      throw Error(Cause::kInvalid, "the predictions would overwrite {}", Printable(input));
    }
  }
  OpenFile file(std::fopen(path.c_str(), "w"), std::fclose);
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot write " + path);
  return file;
}

}  // namespace

int Evaluate(const Arguments& arguments) {
  const std::vector<Spec> specs = SpecsOf(arguments);
  for (const Spec& spec : specs) {
    if (Model(spec).schema().numeric_label && specs.size() > 1) {
      throw Error(Cause::kInvalid, "a regression cannot be compared with classifiers");
    }
  }
  if (specs.size() > 1 && arguments.predictions_file) {
    throw Error(Cause::kInvalid, "--predictions is for one kind at a time");
  }

  const OpenFile predictions = OpenPredictions(arguments);
  std::list<Candidate> candidates;
  for (const Spec& spec : specs) candidates.emplace_back(spec, predictions.get());

  std::uint64_t unreadable =
      Run(arguments, arguments.file, arguments.test_file ? Pass::kLearn : Pass::kTestThenLearn,
          candidates);
  if (arguments.test_file)
    unreadable += Run(arguments, *arguments.test_file, Pass::kTest, candidates);

  Json results = Json::array();
  for (const Candidate& candidate : candidates) results.push_back(candidate.Result(unreadable));
  if (arguments.json) {
    PrintJson(results.size() == 1 ? results[0] : Json{{"results", results}});
  } else {
    PrintRecords(results);
  }
  return std::ranges::all_of(results, [](const Json& result) { return result["refused"] == 0; })
             ? 0
             : 1;
}

}  // namespace efda::cli
