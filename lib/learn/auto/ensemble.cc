#include "learn/auto/ensemble.h"

#include <utility>

namespace efda {
namespace {

// The experts are made anew once the sample has changed by this share, and their weights are found
// anew once it has changed by this factor.
constexpr double kTurnover = 0.45;
constexpr double kChangeToValidate = 2;

constexpr double kRowsToSpeakForAll = 2048;

}  // namespace

void Ensemble::Adopt(const Scope& scope, StratifiedSample sample,
                     std::optional<Classifier> statistics, ClassShares shares) {
  sample_ = std::move(sample);
  shares_ = std::move(shares);
  if (sample_.size() == 0)
    fewest_rows_ = static_cast<std::size_t>(std::min(shares_.events(), kRowsToSpeakForAll));

  if (statistics) {
    baseline_ = Baseline(std::move(*statistics));
  } else {
    RebuildBaseline(scope.schema);
  }
  Refit(scope, 0);
}

void Ensemble::Learn(const Tile& tile, double position) {
  for (std::size_t row = 0; row < tile.rows.size(); ++row) {
    if (!Takes(tile, row)) continue;
    sample_.Offer(tile, row);
    baseline_.Learn(tile, row);
    shares_.Count(tile, row, 1);
    shares_.CountDelay(static_cast<std::size_t>(tile.labels.classes[row]),
                       std::max(position - tile.stamps[row].position, 0.0));
  }
}

void Ensemble::Refit(const Scope& scope, double turnover) {
  sample_.Widen(scope.schema.shape());
  if (sample_.size() < fewest_rows_) return;

  // If it has hardly grown, its shares or labels have changed, and the weights rest on those.
  if (4 * sample_.size() < 5 * sample_.settled()) change_ *= kChangeToValidate;
  sample_.Settle();
  followed_ = sample_.size();
  fewest_rows_ = 0;
  fit_.reset();

  change_ = std::min(change_ * (1 + turnover), 1e9);
  if (is_asleep_ || change_ < kChangeToValidate || sample_.size() == 0) return;

  change_ = 1;
  fit_ = std::make_unique<EnsembleFit>(scope.schema, sample_, [&](const Labelled& settled) {
    return stacking_ =
               CrossValidate(scope, sample_.examples(), settled, baseline_, shares_.events());
  });
}

bool Ensemble::Refresh(const Scope& scope, Progress stream, bool is_asleep) {
  if (std::exchange(is_asleep_, is_asleep) != is_asleep) fit_.reset();
  const double turnover = sample_.Turnover();
  const bool refits = is_asleep ? sample_.size() > 2 * sample_.settled() : turnover >= kTurnover;
  if (refits) Refit(scope, turnover);
  events_ = shares_.events();
  baseline_.Refresh(scope, events_);

  followed_ = sample_.size();
  priors_.resize(scope.shape.classes);
  priors_ = Priors(stream, Effort::kExact);
  return refits;
}

void Ensemble::RebuildBaseline(const Schema& schema) {
  sample_.Cancel();
  fit_.reset();

  const Examples inflated = sample_.Inflated();
  baseline_ = Baseline(forgetting_);
  for (std::size_t row = 0; row < inflated.size(); ++row) baseline_.Learn(inflated.tile(), row);
  baseline_.Flush(schema);
}

// A correction costs no refit. A retraction does if the event was in the sample, since its values
// must go.
void Ensemble::Unlearn(const Schema& schema, const Tile& tile) {
  Examples examples;
  for (std::size_t row = 0; row < tile.rows.size(); ++row) {
    if (!Takes(tile, row)) continue;
    examples.Append(tile, row);
    sample_.Offer(tile, row, -1);
    shares_.Count(tile, row, -1);
  }

  if (!tile.corrects && sample_.Cancel()) fit_.reset();
  if (examples.size() > 0 && !baseline_.Unlearn(schema, examples)) RebuildBaseline(schema);
}

void Ensemble::Regroup(const Schema& schema, const Places& classes) {
  sample_.Regroup(classes);
  baseline_.Regroup(schema, classes);
  shares_.Regroup(classes);
  stacking_.losses.clear();
  change_ = kChangeToValidate;
  fit_.reset();
}

EnsembleFit& Ensemble::Fit(const Schema& schema) {
  if (!fit_) {
    sample_.Widen(schema.shape());
    fit_ = std::make_unique<EnsembleFit>(
        schema, sample_, [this](const Labelled&) { return is_asleep_ ? Stacking() : stacking_; });
  }
  fit_->CatchUp(sample_, followed_, priors_.size());
  return *fit_;
}

void Ensemble::LogDensities(const Schema& schema, const Rows& rows, Effort effort,
                            View<double> densities) {
  Fit(schema).LogDensities(
      rows, [&]() -> const FittedKind& { return baseline_.Fit(schema, effort); }, densities);
}

std::vector<double> Ensemble::Priors(Progress stream, Effort effort) const {
  if (effort == Effort::kQuick) return priors_;
  stream.position -= start_;
  return shares_.Priors(priors_.size(), stream);
}

void Ensemble::Locate(const Schema& schema, std::size_t k, std::span<double> numbers) {
  const Matrix& means = Fit(schema).Means(sample_);
  if (k < means.rows())
    std::ranges::copy(means[k].first(std::min(means.columns(), numbers.size())), numbers.begin());
}

// Without a baseline, the standard numbers count as independent.
Deviance Ensemble::Deviate(const Schema& schema, const Rows& row, Effort effort) {
  if (stacking_.trust > 0) return baseline_.Fit(schema, effort).Deviate(row);

  const EnsembleFit& fit = Fit(schema);
  const ClassSummary& summary = fit.summary();
  const Grid<float> standard = fit.columns().Apply(row);
  Deviance nearest{HUGE_VAL, static_cast<double>(fit.columns().numbers())};
  for (std::size_t k = 0; k < summary.weights.size(); ++k) {
    double distance = 0;
    for (std::size_t j = 0; j < fit.columns().numbers(); ++j) {
      distance += std::pow(standard[j][0] - summary.means[k][j], 2) / summary.variances[j];
    }
    nearest.value = std::min(nearest.value, distance);
  }
  return nearest;
}

void Ensemble::Store(const Archive& archive, const Schema& schema) {
  sample_.Store(archive.Part("sample"), schema);
  baseline_.Store(archive.Part("baseline"), schema);
  shares_.Store(archive.Part("shares"), schema.shape());
  stacking_.Store(archive.Part("stacking"));
  archive.Scalars("progress", start_, change_, fewest_rows_, events_, followed_, is_asleep_);
  archive.Field("priors", priors_);
  archive.Require(
      followed_ >= sample_.settled() && followed_ <= sample_.size() &&
      priors_.size() == schema.shape().classes &&
      std::ranges::all_of(priors_, [](double prior) { return prior > 0 && prior <= 1; }));
}

}  // namespace efda
