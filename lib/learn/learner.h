// Sufficient statistics for some of a model's features, and the scorer that follows from them.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "feature/rows.h"
#include "feature/schema.h"
#include "learn/scorer.h"
#include "learn/table.h"
#include "numeric/arrays.h"
#include "stats/moments.h"

namespace efda {

struct Marginals;

enum class Effort : std::uint8_t {
  kQuick,  // May keep a costly factorisation that is a little old.
  kExact,  // Depends on the statistics alone.
};

// Rough figures, worked out from a shape and never measured, so that schedules repeat exactly.
struct Cost {
  double bytes = 0;
  double event_ns = 0;
  double quick_fit_ns = 0;
  double exact_fit_ns = 0;

  Cost& operator+=(const Cost& other) {
    bytes += other.bytes;
    event_ns += other.event_ns;
    quick_fit_ns += other.quick_fit_ns;
    exact_fit_ns += other.exact_fit_ns;
    return *this;
  }
};

struct Traits {
  bool exact = true;        // It depends on which rows it has, and not on their order or history.
  bool merges = true;       // Merge() is supported.
  bool holds_rows = false;  // Its statistics include events as they came.

  // Its scores follow the classes' shares among the labels as they arrive, whatever the priors.
  bool has_intercepts = false;
};

// Where another model's classes and features are in this one.
struct Alignment {
  Places classes;
  Places numbers;
  Places categoricals;
  std::vector<Places> levels;  // For each of the other's categorical features.

  // The places of the other's numeric features `theirs` among the features `ours`, which has them.
  [[nodiscard]] Places Among(const Indices& theirs, const Indices& ours) const {
    Places places;
    for (const std::size_t column : theirs) {
      const auto place = std::ranges::lower_bound(ours, static_cast<std::size_t>(numbers[column]));
      places.push_back(static_cast<std::int32_t>(place - ours.begin()));
    }
    return places;
  }
};

class Learner {
 public:
  virtual ~Learner() = default;

  [[nodiscard]] virtual Traits traits() const { return {}; }
  [[nodiscard]] virtual Cost CostAt(const Shape& shape) const = 0;

  // The heap memory that it holds now.
  [[nodiscard]] virtual std::size_t bytes() const = 0;

  // Makes room for the schema's features and levels, and for its first `classes` classes.
  virtual void Grow(const Schema& schema, std::size_t classes) = 0;

  virtual void Learn(const Rows& rows, Labels labels) = 0;

  // Takes back rows that were learned, at the weights that they have now, as well as it can. If too
  // much has cancelled, the model learns its remaining rows anew.
  virtual Cancellation Unlearn(const Rows& rows, Labels labels) = 0;

  // Forgets: multiplies the weight of every row so far by a factor up to 1. An exact learner may
  // also get a larger one, when the latest event is taken back.
  virtual void Scale(double factor) = 0;

  // Reorders, joins and drops classes. At least one is left, and no place is skipped.
  virtual void Regroup(const Places& classes) = 0;

  // Adds the rows of a learner of the same part of another model, for which it has room. It ignores
  // a learner of any other part.
  virtual void Merge(const Learner& /*other*/, const Alignment& /*alignment*/) {}

  // Every class has had a row. Null if none of its features tells the classes apart.
  virtual std::unique_ptr<Scorer> Fit(Effort effort) = 0;

  virtual void Describe(const Schema& schema, std::span<const double> log_priors,
                        Tables& tables) const = 0;

  virtual void AddMarginals(Marginals& /*marginals*/) const {}

  virtual void Save(Arrays& arrays) const = 0;

  // In place of all Grow() and Learn(). Throws if the arrays do not fit.
  virtual void Load(const Schema& schema, std::size_t classes, Arrays& arrays) = 0;
};

}  // namespace efda
