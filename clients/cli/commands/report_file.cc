#include "cli/commands/report_file.h"

#include "base/text.h"
#include "charts/page.h"
#include "cli/output/console.h"

namespace efda::cli {
namespace {

constexpr std::size_t kFeatures = 240;

// An interval is at least this share of the time so far, so that any run fits the chart.
constexpr double kIntervalShare = 0.04;

void AddPortrait(const std::string& name, const charts::Portrait& portrait,
                 charts::Documents& documents) {
  documents["scatter?name=" + name] = charts::ScatterDocument(portrait);
  for (std::size_t page = 0; page < charts::FeaturePages(portrait); ++page) {
    documents[fmt::format("features?name={}&page={}", name, page)] =
        charts::FeaturesDocument(portrait, page);
  }
}

}  // namespace

ReportFile::ReportFile(std::string title, const std::list<Candidate>& candidates)
    : candidates_(candidates), overview_{.title = std::move(title)} {}

void ReportFile::NoteChunk(const Candidate& candidate, const Chunk& chunk, Candidate::Pass pass,
                           Clock::time_point start) {
  overview_.activity.AddBatch(Clock::now() - start);
  if (pass != Candidate::Pass::kLearn) samples_[&candidate].Add(candidate.model(), chunk.batch);
  if (&candidate != &candidates_.back()) return;

  overview_.totals.received += static_cast<double>(chunk.batch.rows + chunk.errors.size());
  const charts::Duration elapsed = Clock::now() - start_;
  if (elapsed.count() > (1 + kIntervalShare) * overview_.seconds) EndInterval();
}

void ReportFile::EndInterval() {
  const charts::Duration elapsed = Clock::now() - start_;
  overview_.seconds = elapsed.count();
  overview_.totals.learned = static_cast<double>(candidates_.back().model().classifier().learned());
  overview_.activity.EndInterval(elapsed, overview_.totals);
}

void ReportFile::NoteRefusal(const std::string& file, const LineError& error) {
  ++overview_.totals.refused;
  auto& refusals = overview_.refusals;
  if (std::cmp_equal(refusals.size(), charts::Overview::kRefusals)) refusals.DeleteSubrange(0, 1);

  v1::Refusal& refusal = *refusals.Add();
  refusal.set_column(Printable(error.column));
  refusal.set_message(Printable(error.message));
  refusal.mutable_origin()->set_producer(Printable(file));
  refusal.mutable_origin()->set_sequence(error.line);
}

void ReportFile::Write(std::FILE* file) {
  overview_.seconds = charts::Duration(Clock::now() - start_).count();
  overview_.totals.learned = static_cast<double>(candidates_.back().model().classifier().learned());

  charts::Documents documents;
  std::vector<charts::Standing> standings;
  for (const Candidate& candidate : candidates_) {
    const Model& model = candidate.model();
    const std::string& kind = model.spec().kind;
    overview_.models.push_back({.name = kind, .kind = kind});
    standings.emplace_back(kind, model, candidate.scorecard());
    AddPortrait(kind, charts::Paint({model, samples_[&candidate].ToBatch()}, kFeatures), documents);
  }

  // Each comes first once, with the others after it in their order.
  for (charts::Standing& standing : standings) {
    std::swap(standings.front(), standing);
    documents["model?name=" + standings.front().summary.name()] = charts::ModelDocument(standings);
  }
  documents["overview"] = charts::OverviewDocument(overview_);
  cli::Write(file, charts::Page(documents));
}

}  // namespace efda::cli
