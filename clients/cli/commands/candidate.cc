#include "cli/commands/candidate.h"

#include "engine/quality/label.h"
#include "wire/now.h"
#include "wire/quality.h"

namespace efda::cli {

Candidate::Candidate(const Spec& spec, const Delays& delays, std::FILE* predictions)
    : model_(spec), now_(Now()), writer_([this](v1::Posteriors& posteriors) {
        printer_->Print(posteriors, posteriors.rows(), lines_);
        lines_.erase(lines_.begin(), lines_.begin() + posteriors.rows());
      }) {
  if (delays.longest() > 0 || !model_.policy().default_label.empty())
    delay_.emplace(model_, repeats_, delays, now_);
  if (predictions != nullptr) printer_.emplace(predictions, PosteriorPrinter::Format::kJson);
}

std::vector<LineError> Candidate::Take(const Chunk& chunk, Pass pass) {
  const Sink sink = [&](const Scored& scored) {
    if (pass == Pass::kTest) Judge(chunk.batch, scored);
    if (pass != Pass::kLearn) Print(chunk, scored);
  };

  // Novelty and recalibration are learned from posteriors, so they need the training rows scored.
  const Policy& policy = model_.policy();
  const bool scores = pass != Pass::kLearn || !policy.is_plain();

  std::vector<LineError> refused;
  Applied applied;
  if (pass == Pass::kTest) {
    if (!test_) test_.emplace();
    applied = model_.Predict(chunk.batch, sink);
  } else if (delay_) {
    delay_->Take(chunk, sink, refused);
  } else {
    applied = model_.Apply(chunk.batch, now_, scores ? sink : Sink());
  }
  writer_.Flush();
  repeats_.Add(applied);

  for (const Refusal& refusal : applied.refusals) {
    refused.push_back({chunk.lines[refusal.row], refusal.column, refusal.message});
  }
  refused_ += refused.size();
  return refused;
}

std::vector<LineError> Candidate::Finish() {
  std::vector<LineError> refused;
  if (delay_) delay_->Finish(refused);
  refused_ += refused.size();
  return refused;
}

void Candidate::Print(const Chunk& chunk, const Scored& scored) {
  if (!printer_) return;
  for (const std::size_t row : scored.rows) lines_.push_back(chunk.lines[row]);
  writer_.Add("", chunk.batch.ids, scored);
}

void Candidate::Judge(const Batch& batch, const Scored& scored) {
  for (std::size_t i = 0; i < scored.rows.size(); ++i) {
    std::string storage;
    const std::string_view label = LabelOf(batch, scored.rows[i], storage);
    if (label.empty()) continue;

    Served served = Served::Of(scored, i);
    served.majority = static_cast<std::int16_t>(test_->baselines().majority);
    served.last = static_cast<std::int16_t>(test_->baselines().last);
    test_->Judge(served, Label(model_.schema(), label, batch.weight(scored.rows[i])).view(),
                 Seconds(now_));
  }
}

Json Candidate::Result(std::uint64_t unreadable) const {
  const Json metrics = ToJson(wire::QualityOf("", model_, scorecard()).overall());
  std::vector<const char*> keys{"accuracy", "log_loss", "ece", "brier"};
  if (model_.schema().classes().size() == 2) keys.insert(keys.end(), {"auc", "average_precision"});
  if (model_.policy().may_abstain()) keys.push_back("abstained");
  if (model_.schema().numeric_label) keys = {"rmse", "mae"};

  Json result{{"kind", model_.spec().kind}, {"events", metrics["events"]}};
  for (const char* key : keys) result[key] = metrics[key];
  result.update({{"learned", model_.classifier().learned()}, {"refused", refused_ + unreadable}});
  return result;
}

}  // namespace efda::cli
