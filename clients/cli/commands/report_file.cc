#include "cli/commands/report_file.h"

#include <numeric>

#include "base/text.h"
#include "charts/page.h"
#include "cli/output/console.h"
#include "wire/quality.h"

namespace efda::cli {
namespace {

constexpr charts::ChartLimits kReportLimits{.features = 240, .curves = 4096};

// An interval is at least this share of the time so far, so that any run fits the chart.
constexpr double kIntervalShare = 0.04;

void AddCharts(const std::string& name, const charts::ModelCharts& drawn,
               charts::Documents& documents) {
  Indices places(drawn.classes.size());
  std::iota(places.begin(), places.end(), 0);
  documents["scatter?name=" + name] = charts::ScatterDocument(drawn);
  documents["features?name=" + name] = charts::FeaturesDocument(drawn, places);
}

}  // namespace

ReportFile::ReportFile(std::string title, const std::list<Candidate>& candidates)
    : candidates_(candidates), overview_{.title = std::move(title)} {}

void ReportFile::NoteChunk(const Candidate& candidate, const Chunk& chunk, Candidate::Pass pass,
                           Clock::time_point start) {
  overview_.activity.AddBatch(Clock::now() - start);
  Notes& notes = notes_[&candidate];
  if (pass != Candidate::Pass::kLearn) notes.sample.Add(candidate.model(), chunk.batch);
  if (pass != Candidate::Pass::kTestThenLearn) {
    TestDrift& drift = notes.test_drift ? *notes.test_drift : notes.test_drift.emplace();
    pass == Candidate::Pass::kLearn ? drift.AddLearned(candidate.model(), chunk.batch)
                                    : drift.AddTested(candidate.model(), chunk.batch);
  }
  if (&candidate != &candidates_.back()) return;

  overview_.totals.received += static_cast<double>(chunk.batch.rows + chunk.errors.size());
  const charts::Duration elapsed = Clock::now() - start_;
  if (elapsed.count() > (1 + kIntervalShare) * seconds_) EndInterval();
}

void ReportFile::EndInterval() {
  const charts::Duration elapsed = Clock::now() - start_;
  seconds_ = elapsed.count();
  overview_.totals.learned = static_cast<double>(candidates_.back().model().classifier().learned());
  overview_.activity.EndInterval(elapsed, overview_.totals);
}

void ReportFile::NoteRefusal(const Candidate* candidate, const std::string& file,
                             const LineError& error) {
  v1::Refusal refusal;
  refusal.set_column(Printable(error.column));
  refusal.set_message(Printable(error.message));
  refusal.mutable_origin()->set_producer(Printable(file));
  refusal.mutable_origin()->set_sequence(error.line);

  for (const Candidate& each : candidates_) {
    if (candidate != nullptr && candidate != &each) continue;
    Notes& notes = notes_[&each];
    ++notes.refused;
    if (std::cmp_equal(notes.refusals.size(), charts::Overview::kRefusals)) {
      notes.refusals.DeleteSubrange(0, 1);
    }
    *notes.refusals.Add() = refusal;
  }
  overview_.totals.refused = notes_[&candidates_.back()].refused;
}

charts::Standing ReportFile::StandingOf(const Candidate& candidate) {
  const Model& model = candidate.model();
  charts::Standing standing(model.spec().kind, model, candidate.scorecard());
  const std::optional<TestDrift>& drift = notes_[&candidate].test_drift;
  if (!drift) return standing;

  const std::span<const Alarm> alarms = drift->alarms();
  standing.served = standing.quality.overall().events();
  standing.quality.set_alarm_count(alarms.size());
  standing.quality.clear_alarms();
  for (const Alarm& alarm : alarms.last(std::min(alarms.size(), Drift::kKeptAlarms))) {
    *standing.quality.add_alarms() = wire::Encode(alarm, model.spec().kind, model.schema());
  }
  return standing;
}

void ReportFile::Write(std::FILE* file) {
  for (const Candidate& candidate : candidates_) {
    const std::string& kind = candidate.model().spec().kind;
    overview_.models.push_back({.name = kind, .kind = kind});
  }

  charts::Documents documents{{"overview", charts::OverviewDocument(overview_)}};
  std::vector<charts::Standing> standings;
  for (const Candidate& candidate : candidates_) {
    const Model& model = candidate.model();
    const std::string& kind = model.spec().kind;
    const Notes& notes = notes_[&candidate];
    standings.push_back(StandingOf(candidate));
    AddCharts(kind, charts::ChartsOf({model, notes.sample.events()}, kReportLimits), documents);

    overview_.totals.learned = static_cast<double>(model.classifier().learned());
    overview_.totals.refused = notes.refused;
    overview_.refusals = notes.refusals;
    documents["overview?name=" + kind] = charts::OverviewDocument(overview_);
  }

  // Each comes first once, with the others after it in their order.
  for (charts::Standing& standing : standings) {
    std::swap(standings.front(), standing);
    documents["model?name=" + standings.front().summary.name()] = charts::ModelDocument(standings);
  }
  cli::Write(file, charts::Page(documents));
}

}  // namespace efda::cli
