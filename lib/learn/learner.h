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
};

class Learner {
 public:
  virtual ~Learner() = default;

  [[nodiscard]] virtual Cost CostAt(const Shape& shape) const = 0;

  // Makes room for the schema's features and levels, and for its first `classes` classes.
  virtual void Grow(const Schema& schema, std::size_t classes) = 0;

  virtual void Learn(const Rows& rows, Labels labels) = 0;

  // Every class has had a row. Null if none of its features tells the classes apart.
  virtual std::unique_ptr<Scorer> Fit(Effort effort) = 0;

  virtual void Describe(const Schema& schema, std::span<const double> log_priors,
                        Tables& tables) const = 0;

  virtual void Save(Arrays& arrays) const = 0;

  // In place of all Grow() and Learn(). Throws if the arrays do not fit.
  virtual void Load(const Schema& schema, std::size_t classes, Arrays& arrays) = 0;

  // Whether its statistics include events as they came.
  [[nodiscard]] virtual bool HoldsRows() const { return false; }
};

}  // namespace efda
