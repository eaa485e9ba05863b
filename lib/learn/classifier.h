// The statistics of some labelled rows: each class's weight, and the learners among which the
// features are divided. It has room only for the schema's classes that it has had a row of.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "feature/encoder.h"
#include "learn/forgetting.h"
#include "learn/learner.h"
#include "learn/predictor.h"
#include "stats/shrinkage.h"

namespace efda {

class Classifier {
 public:
  Classifier() = default;
  Classifier(std::vector<std::unique_ptr<Learner>> learners, Estimator estimator,
             Forgetting forgetting, bool merges = true)
      : learners_(std::move(learners)),
        estimator_(estimator),
        forgetting_(forgetting),
        merges_(merges) {}

  [[nodiscard]] Traits traits() const;
  [[nodiscard]] Cost CostAt(const Shape& shape) const;
  [[nodiscard]] const Forgetting& forgetting() const { return forgetting_; }

  // The heap memory that it holds now, which is cheap to ask. CostAt() has the worst case.
  [[nodiscard]] std::size_t bytes() const { return HeapBytes(learners_, places_, names_, totals_); }

  // Makes room for the schema's features and levels.
  void Widen(const Schema& schema);

  // If it forgets, tiles need their stamps.
  void Learn(const Schema& schema, const Tile& tile);
  Cancellation Unlearn(const Tile& tile);

  // Adds the rows of a classifier of the same specification. The alignment leads from its schema to
  // this one's.
  void Merge(const Schema& schema, Classifier other, Alignment alignment);

  // For a schema whose classes have moved to these places. It also drops those that have lost all
  // of their rows, and puts the rest in the schema's order. False, and useless, if none is left.
  [[nodiscard]] bool Regroup(const Places& classes);

  // Its events count as this many events later, as when they join another stream.
  void Postpone(double events) { latest_.position += events; }

  // Whether it has a row of the schema's class.
  [[nodiscard]] bool Has(std::size_t k) const;

  // That of the latest event that it has learned, at which all weights are counted.
  [[nodiscard]] const Stamp& latest() const { return latest_; }

  // Moves that moment: forwards, or back to the latest event that is left after Unlearn().
  void CountWeightsAt(const Stamp& stamp);

  // For one of the same specification.
  void CopyTo(const Schema& schema, Classifier& empty);

  // Which of the schema's classes each of its own is.
  [[nodiscard]] const Places& names() const { return names_; }

  [[nodiscard]] Arrays Save() const;

  // Throws unless the arrays are exactly those of a classifier of this schema.
  void Load(const Schema& schema, Arrays arrays);

  // The rest goes by its own classes. A model's are the schema's first, in order.

  Predictor Fit(const Schema& schema, Effort effort);

  [[nodiscard]] std::size_t classes() const { return totals_.rows(); }
  [[nodiscard]] double weight(std::size_t k) const { return totals_[k][kWeight]; }
  [[nodiscard]] double prior_weight(std::size_t k) const { return totals_[k][kPriorWeight]; }
  [[nodiscard]] std::uint64_t events(std::size_t k) const {
    return static_cast<std::uint64_t>(totals_[k][kEvents]);
  }
  [[nodiscard]] std::uint64_t learned() const { return learned_; }

  // Its events, less what either half-life has forgotten of them.
  [[nodiscard]] double recent_events(std::size_t k) const { return totals_[k][kRecentEvents]; }

  [[nodiscard]] std::vector<double> Priors() const;
  [[nodiscard]] Tables Describe(const Schema& schema, std::span<const double> priors) const;
  void AddMarginals(Marginals& marginals) const;

 private:
  // An event with a soft label is a row of each of its classes, and an event of the largest.
  enum Total : std::uint8_t { kWeight, kPriorWeight, kRecentEvents, kEvents, kRows, kTotals };

  void Grow(const Schema& schema, std::size_t classes);
  std::int32_t Place(std::int32_t k);
  [[nodiscard]] Tile InOwnPlaces(const Tile& tile);

  [[nodiscard]] double Reference(const Stamp& latest) const;
  [[nodiscard]] std::size_t RunEnd(const Tile& tile, std::size_t first) const;
  void Advance(const Stamp& stamp) { CountWeightsAt(Later(latest_, stamp)); }
  [[nodiscard]] Labels Decayed(const Tile& tile) const;
  void Count(const Tile& tile, double sign, Cancellation& cancellation);

  std::vector<std::unique_ptr<Learner>> learners_;
  Estimator estimator_ = Estimator::kShrunk;
  Forgetting forgetting_;
  bool merges_ = true;  // Provided that its learners do.

  Places places_;  // Of each of the schema's classes, among its own.
  Places names_;   // The inverse.
  Matrix totals_;  // Classes x kTotals.
  std::uint64_t learned_ = 0;
  Stamp latest_{-1e300, -1e300};
  Shape shape_;  // That the learners have room for.
};

}  // namespace efda
