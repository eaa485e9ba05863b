// Stacked experts over the events from some position on. It keeps a sample of them, a baseline and
// the classes' shares, none of which depends on the order in which labels come. The experts are
// made anew from the sample each time that has changed by a good share, and follow it in between.
#pragma once

#include <memory>

#include "learn/auto/class_shares.h"
#include "learn/auto/fit.h"

namespace efda {

class Ensemble {
 public:
  // It takes the events after the position `start`.
  explicit Ensemble(const Forgetting& forgetting, double start = 0)
      : forgetting_(forgetting),
        start_(start),
        sample_(forgetting.statistics),
        baseline_(forgetting),
        shares_(forgetting) {}

  // For events that were learned elsewhere. Without a classifier, its baseline has only the sample.
  void Adopt(const Scope& scope, StratifiedSample sample, std::optional<Classifier> statistics,
             ClassShares shares);

  // Takes the labelled rows, which have come with the stream at this position. Scores change only
  // with the next refresh.
  void Learn(const Tile& tile, double position);

  // True if the experts were made anew. While it is asleep it has only the baseline, and refits
  // only to keep its sample in bounds.
  bool Refresh(const Scope& scope, Progress stream, bool is_asleep = false);

  // As an OnlineClassifier's. A refresh must follow both.
  void Unlearn(const Schema& schema, const Tile& tile);
  void Regroup(const Schema& schema, const Places& classes);

  // An exact answer has the baseline and the priors up to date, and the other experts as they were
  // at the last refresh.
  void LogDensities(const Schema& schema, const Rows& rows, Effort effort, View<double> densities);
  [[nodiscard]] std::vector<double> Priors(Progress stream, Effort effort) const;

  // Both as a Scorer's. A deviance is from the nearest class.
  void Locate(const Schema& schema, std::size_t k, std::span<double> numbers);
  Deviance Deviate(const Schema& schema, const Rows& row, Effort effort);

  EnsembleFit& Fit(const Schema& schema);
  [[nodiscard]] const Stacking& stacking() const { return stacking_; }
  [[nodiscard]] const StratifiedSample& sample() const { return sample_; }
  [[nodiscard]] const ClassShares& shares() const { return shares_; }
  [[nodiscard]] double start() const { return start_; }

  // As they were at the last refresh: its events, the rows of its sample, and its priors.
  [[nodiscard]] double events() const { return events_; }
  [[nodiscard]] std::size_t followed() const { return followed_; }
  [[nodiscard]] const std::vector<double>& stream_priors() const { return priors_; }

  void Store(const Archive& archive, const Schema& schema);

  [[nodiscard]] std::size_t bytes() const {
    return HeapBytes(sample_, baseline_, shares_, stacking_, priors_, fit_);
  }

 private:
  [[nodiscard]] bool Takes(const Tile& tile, std::size_t row) const {
    return tile.labels.classes[row] >= 0 && tile.stamps[row].position > start_;
  }

  void Refit(const Scope& scope, double turnover);
  void RebuildBaseline(const Schema& schema);

  Forgetting forgetting_;
  double start_;
  StratifiedSample sample_;
  Baseline baseline_;
  ClassShares shares_;
  Stacking stacking_;

  // By what factor the sample has changed since the weights were found; and the least size at which
  // it can speak for the baseline's events.
  double change_ = 1e9;
  std::size_t fewest_rows_ = 0;

  bool is_asleep_ = false;
  double events_ = 0;
  std::size_t followed_ = 0;
  std::vector<double> priors_;

  std::unique_ptr<EnsembleFit> fit_;  // Made when it is first needed.
};

}  // namespace efda
