// The kind lda on all of an ensemble's events, and not only on its sample. It needs no sample to be
// right about a young class, and it integrates out any feature that is missing, so the other
// experts fall back on it.
#pragma once

#include <optional>
#include <string_view>

#include "learn/auto/examples.h"
#include "learn/classifier.h"
#include "numeric/blocks.h"

namespace efda {

// Without rows, and with the kind's default settings.
Classifier MakeClassifier(std::string_view kind, Schema schema, const Forgetting& forgetting = {});

// A classifier's fit, in the model's numbering of classes.
class FittedKind {
 public:
  FittedKind() = default;
  FittedKind(const Schema& schema, Classifier& statistics);

  // Writes log posteriors. A class of which it has no row keeps its prior.
  void Score(const Rows& rows, std::span<const float> log_priors, Block scores) const;

  // Of one row, from its most probable class.
  [[nodiscard]] Deviance Deviate(const Rows& row) const;

  [[nodiscard]] std::size_t bytes() const { return HeapBytes(predictor_, classes_); }

 private:
  Predictor predictor_;
  Places classes_;
};

// What was learned so far. The shape may lack classes and levels that the schema has already.
struct Scope {
  const Schema& schema;
  Shape shape;
};

// Rows wait until a refit is worth its cost. So the stream's fit always follows from the stored
// statistics, and a restart does not change it.
class Baseline {
 public:
  explicit Baseline(const Forgetting& forgetting);
  explicit Baseline(Classifier statistics) : statistics_(std::move(statistics)) {}

  void Learn(const Tile& tile, std::size_t row);

  // Both take in the waiting rows: the first if that is due, for a model of so many events.
  void Refresh(const Scope& scope, double events);
  void Flush(const Schema& schema);

  // False if that has cost too much precision.
  [[nodiscard]] bool Unlearn(const Schema& schema, const Examples& examples);
  void Regroup(const Schema& schema, const Places& classes);

  // Whether a model of so many events can spend the time that its fits take.
  [[nodiscard]] bool IsAffordable(const Shape& shape, double events) const;

  // An exact fit has the waiting rows too.
  const FittedKind& Fit(const Schema& schema, Effort effort);
  FittedKind FitWithout(const Schema& schema, const Examples& held_out);

  void Store(const Archive& archive, const Schema& schema);

  [[nodiscard]] std::size_t bytes() const {
    return HeapBytes(statistics_, waiting_, fit_, exact_fit_);
  }

 private:
  [[nodiscard]] bool HasYoungClass() const;
  void TakeWaiting(const Schema& schema, Classifier& statistics);
  [[nodiscard]] Classifier Copy(const Schema& schema);

  Classifier statistics_;
  Examples waiting_;
  std::optional<FittedKind> fit_;
  std::optional<FittedKind> exact_fit_;
};

}  // namespace efda
