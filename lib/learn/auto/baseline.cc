#include "learn/auto/baseline.h"

#include "learn/counts/counts.h"
#include "learn/kinds.h"

namespace efda {
namespace {

// Leaves about twelve digits.
constexpr double kMostCancellation = 1e3;

constexpr double kMostWaiting = 8192;

// A fit that takes less than this is not put off for a class that is growing fast.
constexpr double kCheapFitNs = 3e5;

}  // namespace

Classifier MakeClassifier(std::string_view kind, Schema schema, const Forgetting& forgetting) {
  Options options(std::string(kind), {});
  Learners learners;
  FindKind(kind).make({options, Estimator::kShrunk, schema}, learners);
  learners.push_back(MakeCategories(Estimator::kShrunk, /*counts_tokens=*/false));
  return {std::move(learners), Estimator::kShrunk, forgetting, /*merges=*/false};
}

FittedKind::FittedKind(const Schema& schema, Classifier& statistics)
    : predictor_(statistics.Fit(schema, Effort::kExact)), classes_(statistics.names()) {}

void FittedKind::Score(const Rows& rows, std::span<const float> log_priors, Block scores) const {
  for (std::size_t k = 0; k < scores.rows; ++k) std::ranges::fill(scores[k], log_priors[k]);
  if (classes_.size() < 2) return;

  std::vector<double> own_priors;
  for (const std::int32_t k : classes_) {
    own_priors.push_back(std::cmp_less(k, scores.rows) ? log_priors[static_cast<std::size_t>(k)]
                                                       : -1e30);
  }
  Grid<float> posteriors(rows.size(), classes_.size());
  predictor_.Posteriors(rows, own_priors, posteriors.view());

  for (std::size_t i = 0; i < classes_.size(); ++i) {
    if (std::cmp_greater_equal(classes_[i], scores.rows)) continue;
    const Block own = scores.Rows(static_cast<std::size_t>(classes_[i]), 1);
    for (std::size_t row = 0; row < rows.size(); ++row) own.data[row] = posteriors[row][i];
    kernels::Log(own);
  }
}

Deviance FittedKind::Deviate(const Rows& row) const {
  if (classes_.size() < 2) return {};

  Grid<float> posterior(1, classes_.size());
  predictor_.Posteriors(row, std::vector<double>(classes_.size()), posterior.view());
  const auto nearest = std::ranges::max_element(posterior[0]) - posterior[0].begin();
  return predictor_.Deviate(row, static_cast<std::size_t>(nearest));
}

Baseline::Baseline(const Forgetting& forgetting)
    : statistics_(MakeClassifier("auto", {}, forgetting)) {}

void Baseline::Learn(const Tile& tile, std::size_t row) {
  waiting_.Append(tile, row);
  exact_fit_.reset();
}

// Whether a class would at least double.
bool Baseline::HasYoungClass() const {
  std::vector<double> room;
  for (std::size_t i = 0; const std::int32_t k : statistics_.names()) {
    room.resize(std::max(room.size(), static_cast<std::size_t>(k) + 1));
    room[static_cast<std::size_t>(k)] = statistics_.recent_events(i++);
  }

  return std::ranges::any_of(waiting_.labels().classes, [&room](std::int32_t k) {
    return std::cmp_greater_equal(k, room.size()) || --room[static_cast<std::size_t>(k)] <= 0;
  });
}

// Once the rows have paid for the fit, or are a good share of all.
void Baseline::Refresh(const Scope& scope, double events) {
  const Cost cost = statistics_.CostAt(scope.shape);
  const double paid = cost.exact_fit_ns / (0.2 * (cost.event_ns + 500));
  const double lag = cost.exact_fit_ns < kCheapFitNs ? 0.0625 : 0.25;
  if (static_cast<double>(waiting_.size()) >= std::min({paid, lag * events, kMostWaiting}) ||
      (cost.exact_fit_ns < kCheapFitNs && HasYoungClass())) {
    Flush(scope.schema);
  }
}

bool Baseline::IsAffordable(const Shape& shape, double events) const {
  return statistics_.CostAt(shape).exact_fit_ns <= 5e6 + 5e4 * events;
}

void Baseline::TakeWaiting(const Schema& schema, Classifier& statistics) {
  statistics.Widen(schema);
  waiting_.Widen(schema.shape());
  if (waiting_.size() > 0) statistics.Learn(schema, waiting_.tile());
}

void Baseline::Flush(const Schema& schema) {
  if (waiting_.size() > 0) fit_.reset();
  TakeWaiting(schema, statistics_);
  waiting_.Clear();
}

bool Baseline::Unlearn(const Schema& schema, const Examples& examples) {
  Flush(schema);
  fit_.reset();
  exact_fit_.reset();
  if (statistics_.Unlearn(examples.tile()).pooled > kMostCancellation) return false;

  // That drops the classes that have no rows left.
  const auto has_rows = [this](std::int32_t k) {
    return statistics_.Has(static_cast<std::size_t>(k));
  };
  if (!std::ranges::all_of(statistics_.names(), has_rows))
    Regroup(schema, SamePlaces(schema.shape().classes));
  return true;
}

void Baseline::Regroup(const Schema& schema, const Places& classes) {
  Flush(schema);
  if (statistics_.classes() > 0 && !statistics_.Regroup(classes))
    *this = Baseline(statistics_.forgetting());
  fit_.reset();
  exact_fit_.reset();
}

Classifier Baseline::Copy(const Schema& schema) {
  Classifier copy = MakeClassifier("auto", {}, statistics_.forgetting());
  statistics_.CopyTo(schema, copy);
  TakeWaiting(schema, copy);
  return copy;
}

const FittedKind& Baseline::Fit(const Schema& schema, Effort effort) {
  if (effort == Effort::kQuick || waiting_.size() == 0) {
    if (!fit_) fit_.emplace(schema, statistics_);
    return *fit_;
  }

  if (!exact_fit_) {
    Classifier all = Copy(schema);
    exact_fit_.emplace(schema, all);
  }
  return *exact_fit_;
}

FittedKind Baseline::FitWithout(const Schema& schema, const Examples& held_out) {
  Flush(schema);
  Classifier rest = Copy(schema);
  rest.Unlearn(held_out.tile());
  return {schema, rest};
}

void Baseline::Store(const Archive& archive, const Schema& schema) {
  statistics_.Widen(schema);
  archive.Nested(
      "statistics", [this] { return statistics_.Save(); },
      [&](Arrays arrays) { statistics_.Load(schema, std::move(arrays)); });
  waiting_.Store(archive.Part("waiting"), schema);
  archive.Require(std::ranges::all_of(waiting_.labels().weights, [](double x) { return x > 0; }));
}

}  // namespace efda
