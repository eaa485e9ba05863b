// A kind without Fisher's directions borrows those of an LDA of half of the sample. The other half
// is drawn, since the rows that an LDA has learned look better separated than they are.
#include "charts/study.h"

namespace efda::charts {
namespace {

constexpr std::size_t kAxes = 2;
constexpr std::size_t kLeastRowsToBorrow = 20;
constexpr std::size_t kMostFeaturesToBorrow = 1024;

Matrix Coordinates(Model& model, const Batch& batch) {
  const Matrix all = OutputOf(model, batch, "coordinates");
  return PickColumns(all, all.columns() >= kAxes ? Indices{0, 1} : Indices(all.columns(), 0));
}

// Nothing if the model's means are of basis functions, and so are not events.
Batch MeansOf(const Study& study) {
  const Table* means = study.Find("means");
  if (means == nullptr || means->columns != study.model.schema().NumberNames()) return {};

  const Matrix rows = PickRows(means->values.view(), study.shown);
  return {.rows = rows.rows(), .numbers = Numbers(rows.values()), .names = means->columns};
}

Scatter Project(const Study& study, Model& model, const Batch& rows) {
  Scatter scatter{.points = Coordinates(model, rows)};
  for (std::size_t row = 0; row < scatter.points.rows(); ++row) {
    scatter.classes.push_back(study.PlaceOf(rows.labels[row]));
  }
  return scatter;
}

Scatter OwnScatter(Study& study) {
  Scatter scatter = Project(study, study.model, study.sample);
  scatter.centres = Coordinates(study.model, MeansOf(study));
  if (const Table* shares = study.Find("shares")) {
    const std::span<const double> values = shares->values.values();
    scatter.shares.assign(values.begin(), values.end());
    scatter.shares.resize(std::min(values.size(), kAxes));
  }
  return scatter;
}

Scatter BorrowedScatter(const Study& study) {
  const Batch& sample = study.sample;
  if (sample.rows < kLeastRowsToBorrow) return {};

  // In turns of two: a small sample is in the order of its events, whose classes may alternate.
  Batch learned = sample.Slice(0, 1);
  Batch drawn = sample.Slice(1, 1);
  for (std::size_t row = 2; row < sample.rows; ++row) {
    (row / 2 % 2 == row % 2 ? learned : drawn).Append(sample.Slice(row, 1));
  }

  Model lda(Spec{.kind = "lda"});
  lda.Apply(learned, Time(), Sink());
  Scatter scatter = Project(study, lda, drawn);
  scatter.is_own = false;
  return scatter;
}

}  // namespace

Scatter ScatterOf(Study& study) {
  const Schema& schema = study.model.schema();
  const bool projects = FindKind(study.model.spec().kind).projects;
  if (schema.numeric_label) return {.absence = "The label is a number, so there are no classes."};
  if (schema.shape().numbers == 0) return {.absence = "This model has no numeric features."};
  if (!projects && schema.shape().numbers > kMostFeaturesToBorrow) {
    return {.absence =
                "This kind has no directions of its own, and too many features to find any."};
  }

  Scatter scatter = projects ? OwnScatter(study) : BorrowedScatter(study);
  if (scatter.points.columns() + scatter.centres.columns() == 0) {
    scatter.absence = "Too few labelled events have been sampled so far.";
  }
  return scatter;
}

}  // namespace efda::charts
