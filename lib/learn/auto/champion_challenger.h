// The response to drift. One ensemble has every event, and is the champion at first. When events no
// longer look as the champion expects, a challenger starts from nothing beside it, and takes its
// place only by predicting better. So a false alarm costs some time and nothing else, and the tests
// go on for as long as a stale champion leads.
#pragma once

#include <optional>

#include "learn/auto/drift_test.h"
#include "learn/auto/ensemble.h"

namespace efda {

class ChampionChallenger {
 public:
  explicit ChampionChallenger(const Forgetting& forgetting)
      : forgetting_(forgetting), whole_(forgetting) {}

  // For ensembles that were learned elsewhere, from a stream that is at this position.
  void Adopt(const Schema& schema, Ensemble whole, std::optional<Ensemble> successor,
             double position);

  // These are as an Ensemble's.
  void Learn(const Schema& schema, const Tile& tile, double position);
  void Unlearn(const Schema& schema, const Tile& tile);
  void Regroup(const Schema& schema, const Places& classes);

  // Until the next refresh, an event is worth so many independent ones as evidence of drift.
  void Refresh(const Scope& scope, Progress stream, double independence);

  // While its answer is not used, the champion goes on learning, but is not tested or challenged.
  void SetAsleep(bool is_asleep);

  // At the champion's priors. A file that is sorted by a feature looks like drift, so a row that
  // lies where only earlier events have been is answered from all of them.
  void LogDensities(const Schema& schema, const Rows& rows, Progress stream, Effort effort,
                    View<double> densities);

  [[nodiscard]] Ensemble& champion() { return successor_ ? *successor_ : whole_; }
  [[nodiscard]] const Ensemble& whole() const { return whole_; }

  // The events of its youngest ensemble.
  [[nodiscard]] double FewestEvents() const;
  [[nodiscard]] Table Describe() const;

  // Whether a challenger is on trial, or has won of late.
  [[nodiscard]] bool is_drifting() const;

  void Store(const Archive& archive, const Schema& schema);

  [[nodiscard]] std::size_t bytes() const {
    return HeapBytes(whole_, successor_, challenger_, test_);
  }

 private:
  template <typename Visit>
  void ForEach(Visit visit) {
    visit(whole_);
    if (successor_) visit(*successor_);
    if (challenger_) visit(*challenger_);
  }

  [[nodiscard]] Indices RowsToTest(const Tile& tile, std::size_t classes);
  void Test(const Schema& schema, const Tile& tile);
  void Judge();
  [[nodiscard]] bool SuspectsChange(const Scope& scope);

  Forgetting forgetting_;
  Ensemble whole_;
  std::optional<Ensemble> successor_;  // The champion, if that is not the whole.
  std::optional<Ensemble> challenger_;
  DriftTest test_;

  bool is_asleep_ = false;
  double independence_ = 1;
  double alarms_ = 0;
  double promotions_ = 0;
  double failures_ = 0;  // Challengers in a row that have lost.
  double lead_ = 0;      // A CUSUM of the champion's log loss less the challenger's.
  double labels_ = 0;    // Since the challenger started, or since the last one ended.
  double newest_ = 0;    // The highest position that has had a label.
  double features_ = 0;  // How many the model had at the last refresh.
};

}  // namespace efda
