// efda evaluate: the daemon's engine, in this process.
#include <cmath>
#include <memory>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/commands/source.h"
#include "cli/output/console.h"
#include "cli/output/json.h"
#include "cli/output/posterior_printer.h"
#include "cli/output/text_table.h"
#include "engine/metrics.h"
#include "wire/models.h"

namespace efda::cli {
namespace {

enum class Pass : std::uint8_t { kLearn, kTestThenLearn, kTest };

class Evaluation {
 public:
  explicit Evaluation(const Arguments& arguments)
      : arguments_(arguments), model_(arguments.Spec()) {}

  void Run(const std::string& path, Pass pass) {
    Source source(path, arguments_.reader,
                  wire::Summarise("", model_, /*with_features=*/true).spec());
    source.RequireLabels();

    for (Chunk chunk; source.Read(chunk);) {
      const Sink judge = [&](const Scored& scored) { Judge(chunk, scored); };
      if (pass == Pass::kTest) source.NoteUnmatched(chunk.batch);
      const Applied applied =
          pass == Pass::kTest
              ? model_.Predict(chunk.batch, judge)
              : model_.Apply(chunk.batch, Time(), pass == Pass::kLearn ? Sink() : judge);
      for (const Refusal& refusal : applied.refusals) {
        source.Refuse(chunk.lines[refusal.row], refusal.column, refusal.message);
      }
      if (printer_) printer_->Flush();
    }
    refused_ += source.refused();
  }

  void WritePredictionsTo(std::FILE* file) { printer_.emplace(file, /*json=*/true); }

  [[nodiscard]] Json Result() const {
    return {{"kind", model_.spec().kind},
            {"events", metrics_.events()},
            {"accuracy", metrics_.Accuracy()},
            {"log_loss", metrics_.LogLoss()},
            {"ece", metrics_.CalibrationError()},
            {"learned", model_.classifier().learned()},
            {"refused", refused_}};
  }

  [[nodiscard]] std::uint64_t refused() const { return refused_; }

 private:
  void Judge(const Chunk& chunk, const Scored& scored) {
    const Batch& batch = chunk.batch;
    if (printer_) printer_->SetClasses({scored.classes.begin(), scored.classes.end()});

    for (std::size_t i = 0; i < scored.rows.size(); ++i) {
      const std::size_t row = scored.rows[i];
      if (printer_) {
        printer_->Add({batch.ids[row], chunk.lines[row], scored.probabilities[i], scored.learned});
      }
      if (batch.labels[row].empty()) continue;

      const std::int32_t k = model_.schema().classes().Find(batch.labels[row]);
      metrics_.Add(scored.probabilities[i], std::cmp_less(k, scored.classes.size()) ? k : kNone,
                   batch.weights.empty() ? 1 : batch.weights[row]);
    }
  }

  const Arguments& arguments_;
  Model model_;
  Metrics metrics_;
  std::optional<PosteriorPrinter> printer_;
  std::uint64_t refused_ = 0;
};

using OpenFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

OpenFile OpenPredictions(const Arguments& arguments) {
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
  Evaluation evaluation(arguments);
  OpenFile predictions(nullptr, std::fclose);
  if (arguments.predictions_file) {
    predictions = OpenPredictions(arguments);
    evaluation.WritePredictionsTo(predictions.get());
  }

  evaluation.Run(arguments.file, arguments.test_file ? Pass::kLearn : Pass::kTestThenLearn);
  if (arguments.test_file) evaluation.Run(*arguments.test_file, Pass::kTest);

  const Json result = evaluation.Result();
  arguments.json ? PrintJson(result) : PrintRecords(Json::array({result}));
  return evaluation.refused() == 0 ? 0 : 1;
}

}  // namespace efda::cli
