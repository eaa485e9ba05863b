#include "engine/forecaster.h"

#include <numeric>

namespace efda {
namespace {

// The schema may be a tile ahead of what was learned, which must not show in the schedule.
Cost CostSoFar(const Subject& subject) {
  Shape shape = subject.schema.shape();
  shape.classes = subject.classifier.classes();
  return subject.classifier.CostAt(shape);
}

Matrix LogDensitiesOf(const Predictor& predictor, const Rows& rows) {
  Matrix densities(rows.size(), predictor.classes());
  predictor.LogDensities(rows, densities.view());
  return densities;
}

}  // namespace

void Forecaster::Reset() {
  predictor_ = {};
  schedule_ = {};
  Outdate();
}

void Forecaster::Refresh(const Subject& subject, Effort effort) {
  OnlineClassifier* const online = subject.online;
  predictor_ = online != nullptr ? online->Fit(subject.schema, effort)
                                 : subject.classifier.Fit(subject.schema, effort);
  if (const auto* priors = FairPriorsOf(subject.monitor, subject.classifier))
    predictor_.SetPriors(*priors);
  NotePolicy(subject);
  covered_ = subject.classifier.learned();
  if (online != nullptr && effort == Effort::kQuick) covered_ -= std::min(online->lag(), covered_);
  exact_ = effort == Effort::kExact;
  stale_ = due_ = false;
}

void Forecaster::RefreshIfDue(const Subject& subject) {
  if (subject.online != nullptr) return Refresh(subject, Effort::kQuick);

  const bool lacks_class = predictor_.classes() < subject.classifier.classes();
  if (due_ || (lacks_class && !subject.policy.is_plain())) {
    Refresh(subject, refreshes_always ? Effort::kExact : Effort::kQuick);
  }
}

void Forecaster::StartBatch(const Subject& subject, Time now, std::size_t events) {
  refit_budget_.Earn(now, events, CostSoFar(subject));
}

// A run ends after an event that makes a refresh due or brings a new class, or before an unlabelled
// one that is to get a refresh. An online classifier has a schedule of its own.
Forecaster::Run Forecaster::StartRun(const Subject& subject, const Tile& tile, std::size_t first,
                                     bool scores) {
  const std::span<const std::int32_t> classes = tile.labels.classes;
  if (subject.online != nullptr) {
    std::size_t end = refreshes_always ? first + 1 : subject.online->RunEnd(tile, first);
    while (tile.Continues(end)) ++end;
    const bool has_labels = std::ranges::max(classes.subspan(first, end - first)) != kNone;
    return {end, has_labels, has_labels && refreshes_always};
  }

  if (scores && classes[first] == kNone && !IsExact() && refit_budget_.Affords()) {
    Refresh(subject, Effort::kExact);
    refit_budget_.Spend(CostSoFar(subject));
  }

  const bool stops_at_unlabelled = scores && refit_budget_.Affords();
  const auto known = static_cast<std::int32_t>(subject.classifier.classes());
  bool has_labels = false;
  for (std::size_t row = first; row < classes.size(); ++row) {
    std::int32_t k = classes[row];
    if (k == kNone) {
      if ((has_labels || !IsExact()) && stops_at_unlabelled) return {row, has_labels, false};
      continue;
    }

    for (; tile.Continues(row + 1); ++row) k = std::max(k, classes[row + 1]);
    has_labels = true;
    const bool due = schedule_.Count(static_cast<std::size_t>(k)) || refreshes_always;
    if (due || k >= known) return {row + 1, true, due};
  }
  return {classes.size(), has_labels, false};
}

void Forecaster::EndRun(const Subject& subject, const Run& run) {
  stale_ |= run.has_labels;
  if (!run.refresh_is_due) return;
  due_ = true;
  if (subject.online != nullptr) return subject.online->Refresh(subject.schema);
  schedule_.Restart(subject.classifier, CostSoFar(subject));
}

Scored Forecaster::Heading(const Subject& subject, std::span<const std::size_t> sources) const {
  const std::size_t classes = subject.schema.numeric_label ? 0 : subject.classifier.classes();
  return {.rows = sources,
          .classes = std::span(subject.schema.classes().texts()).first(classes),
          .probabilities = {nullptr, sources.size(), 0},
          .learned = covered_};
}

void Forecaster::ScorePlainly(const Subject& subject, const Rows& rows, Scored scored,
                              const Sink& sink) const {
  if (subject.schema.numeric_label) {
    Extra prediction{
        kPredictionExtra, predictor_.Compute(Output::kPrediction, rows), {"mean", "variance"}};
    if (prediction.values.columns() == 0) prediction.values = Matrix(rows.size(), 2, NAN);
    scored.extras = {&prediction, 1};
    return sink(scored);
  }

  thread_local Grid<float> scratch;
  const View<float> probabilities = scratch.Reuse(rows.size(), subject.classifier.classes());
  const std::size_t fitted = predictor_.classes();
  predictor_.Posteriors(rows, reporter_.log_priors(), probabilities.Left(fitted));

  // A class that still waits for a costly refresh has its prior.
  if (fitted < probabilities.columns) {
    const std::vector<double> priors = subject.classifier.Priors();
    const double share = std::reduce(priors.data(), priors.data() + fitted);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      for (std::size_t k = 0; k < priors.size(); ++k) {
        float& probability = probabilities[row][k];
        probability = static_cast<float>(k < fitted ? probability * share : priors[k]);
      }
    }
  }
  scored.probabilities = probabilities;
  sink(scored);
}

void Forecaster::Score(const Subject& subject, const Tile& run, const Sink& sink) {
  RefreshIfDue(subject);
  const Scored heading = Heading(subject, run.sources);
  if (subject.online == nullptr && subject.policy.is_plain()) {
    return ScorePlainly(subject, run.rows, heading, sink);
  }

  const Effort effort = refreshes_always ? Effort::kExact : Effort::kQuick;
  Matrix densities = subject.online != nullptr ? subject.online->Serve(subject.schema, run, effort)
                                               : LogDensitiesOf(predictor_, run.rows);
  reporter_.Report(subject, subject.policy, predictor_, run.rows, std::move(densities), heading,
                   {draws_, /*is_served=*/true}, sink);
}

void Forecaster::Predict(const Subject& subject, const Policy& policy, const Tile& tile,
                         std::uint64_t* own_draws, const Sink& sink) {
  if (!IsExact() || subject.online != nullptr) Refresh(subject, Effort::kExact);
  const Scored heading = Heading(subject, tile.sources);
  if (policy.is_plain() && subject.policy.is_plain()) {
    return ScorePlainly(subject, tile.rows, heading, sink);
  }
  Reporter(subject, policy, predictor_)
      .Report(subject, policy, predictor_, tile.rows, LogDensitiesOf(predictor_, tile.rows),
              heading, {own_draws != nullptr ? *own_draws : draws_}, sink);
}

Deviance Forecaster::Deviate(const Subject& subject, const Rows& row) {
  if (subject.online != nullptr)
    return subject.online->Fit(subject.schema, Effort::kQuick).Deviate(row, 0);

  RefreshIfDue(subject);
  if (predictor_.classes() < 2) return {};

  thread_local Grid<float> scratch;
  const View<float> probabilities = scratch.Reuse(1, predictor_.classes());
  predictor_.Posteriors(row, reporter_.log_priors(), probabilities);
  return predictor_.Deviate(row, Prediction(probabilities[0]).value_or(0));
}

}  // namespace efda
