// One way of judging a row, among the several that `auto` pools.
#pragma once

#include <span>

#include "learn/auto/kept_rows.h"
#include "learn/table.h"

namespace efda {

// The same rows twice: as they came, and in a transform's standard columns.
struct Seen {
  Rows raw;
  ConstView standard;
};

// Adds those that `copy` lacks, without their levels. True if there were any.
inline bool AddFeaturesOf(const Schema& schema, Schema& copy) {
  const auto added = std::span(schema.features()).subspan(copy.features().size());
  for (const Feature& feature : added) copy.AddFeature(feature.name, feature.type);
  return !added.empty();
}

// What it says and learns follows from what Save() stores, and from nothing else.
class Expert {
 public:
  virtual ~Expert() = default;

  // Takes the schema's features and its first `classes` classes. A class may never get a row.
  virtual void Grow(const Schema& schema, std::size_t classes) = 0;

  // For one row. Adds to `scores`, which start at 0, a log posterior up to a constant: one for each
  // of its opinions.
  virtual void Score(const Seen& row, std::span<const double> log_priors,
                     View<double> scores) const = 0;

  // Every row is labelled.
  virtual void Learn(const Seen& rows, Labels labels) = 0;

  // Takes back what it can of one row, of class k.
  virtual void Unlearn(const Seen& row, std::size_t k, double weight) = 0;

  // While it sleeps it is not scored, and need only learn. Whether it does is not stored.
  virtual void SetAwake(bool /*is_awake*/) {}

  // As a Learner's.
  virtual void Scale(double factor) = 0;
  virtual void Regroup(const Places& classes) = 0;

  virtual void Describe(const Schema& /*schema*/, Tables& /*tables*/) const {}
  virtual void Save(Arrays& arrays) const = 0;

  // After Grow(), in place of all Learn().
  virtual void Load(Arrays& arrays) = 0;
};

}  // namespace efda
