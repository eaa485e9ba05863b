// A kind without Fisher's directions borrows those of an LDA of half of the sample. The other half
// is drawn, since the rows that an LDA has learned look better separated than they are.
#include "charts/chart_source.h"

namespace efda::charts {
namespace {

constexpr std::size_t kAxes = 2;
constexpr std::size_t kLeastRowsToBorrow = 20;
constexpr std::size_t kMostFeaturesToBorrow = 1024;

Batch BatchOfNumbers(const Schema& schema, const Matrix& rows) {
  return {.rows = rows.rows(), .numbers = Numbers(rows.values()), .names = schema.NumberNames()};
}

Matrix Coordinates(Model& model, const Batch& batch) {
  const Matrix all = OutputOf(model, batch, "coordinates");
  return PickColumns(all, all.columns() >= kAxes ? Indices{0, 1} : Indices(all.columns(), 0));
}

// No rows if the model has no class means.
Matrix MeansOf(const ChartSource& source) {
  Matrix means(source.shown.size(), source.model.schema().shape().numbers, NAN);
  for (const auto& [column, marginal] : source.marginals.numbers) {
    if (marginal.mixtures.empty()) return {};
    for (std::size_t place = 0; place < means.rows(); ++place) {
      means[place][column] = Collapsed(marginal.mixtures[source.shown[place]]).mean;
    }
  }
  return means;
}

Scatter OwnScatter(ChartSource& source) {
  Model& model = source.model;
  Scatter scatter{
      .shares = source.marginals.direction_shares,
      .points = Coordinates(model, BatchOfNumbers(model.schema(), source.numbers.numbers)),
      .centres = Coordinates(model, BatchOfNumbers(model.schema(), MeansOf(source)))};
  scatter.shares.resize(std::min(scatter.shares.size(), kAxes));
  for (const std::int32_t k : source.numbers.classes) scatter.classes.push_back(source.PlaceOf(k));
  return scatter;
}

// Just after a start, the events that the model itself keeps stand in for the sample.
Scatter BorrowedScatter(const ChartSource& source) {
  const bool has_sample = source.numbers.classes.size() >= kLeastRowsToBorrow;
  const LabelledNumbers& events = has_sample ? source.numbers : source.marginals.sample;
  const std::size_t count = std::min(events.classes.size(), Sample::kMostRows);
  if (count < kLeastRowsToBorrow) return {};

  // In turns of two: a small sample is in the order of its events, whose classes may alternate.
  Indices learned;
  Indices drawn;
  for (std::size_t i = 0; i < count; ++i) {
    (i / 2 % 2 == i % 2 ? learned : drawn).push_back(i * events.classes.size() / count);
  }

  const Schema& schema = source.model.schema();
  Batch batch = BatchOfNumbers(schema, PickRows(events.numbers.view(), learned));
  for (const std::size_t row : learned) batch.labels.Add(std::to_string(events.classes[row]));
  Spec spec{.kind = "lda"};
  for (const std::string& name : batch.names) {
    spec.features.push_back({name, std::string(kPlainNumber)});
  }
  Model lda(spec);
  lda.Apply(batch, Time(), Sink());

  Scatter scatter{
      .is_own = false,
      .points = Coordinates(lda, BatchOfNumbers(schema, PickRows(events.numbers.view(), drawn)))};
  for (const std::size_t row : drawn)
    scatter.classes.push_back(source.PlaceOf(events.classes[row]));
  return scatter;
}

}  // namespace

Scatter ScatterOf(ChartSource& source) {
  const Schema& schema = source.model.schema();
  const bool projects = FindKind(source.model.spec().kind).projects;
  if (schema.numeric_label) return {.absence = "The label is a number, so there are no classes."};
  if (schema.shape().numbers == 0) return {.absence = "This model has no numeric features."};
  if (!projects && schema.shape().numbers > kMostFeaturesToBorrow) {
    return {.absence =
                "This kind has no directions of its own, and too many features to find any."};
  }

  Scatter scatter = projects ? OwnScatter(source) : BorrowedScatter(source);
  if (scatter.points.columns() + scatter.centres.columns() == 0) {
    scatter.absence = "Too few labelled events have been sampled since the start.";
  }
  return scatter;
}

}  // namespace efda::charts
