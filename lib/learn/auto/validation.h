// Finds the experts' weights by cross-validation on a sample. Each event is scored by experts that
// were made without it, but with every class and with later events too. So the weights depend on
// which events have labels, and not on when those came.
#pragma once

#include "learn/auto/baseline.h"
#include "learn/auto/committee.h"

namespace efda {

// Half a row is added to each class.
std::vector<float> LogShares(std::span<const double> weights);

Size SizeOf(const Schema& schema, const Labelled& all);

struct Stacking {
  // Where the experts deserve other weights.
  enum Context : std::uint8_t {
    kNew,         // A row unlike any in the sample.
    kIncomplete,  // One of those that lacks a number.
    kRepeated,    // One whose values are those of a row there.
    kUnfamiliar,  // One that lacks features which the sample's rows have. Only the baseline counts.
    kContexts,
  };

  // The baseline alone, as it is.
  Stacking();

  // In any context before `end`.
  [[nodiscard]] bool Uses(std::size_t expert, Context end) const;
  [[nodiscard]] std::vector<bool> Wanted() const;

  void Store(const Archive& archive);

  Matrix weights;              // Contexts x outputs.
  std::vector<double> losses;  // Each class's mean log loss, at the sample's priors.

  // From 0 to 1: how nearly the baseline is as good as all. It is 0 only without a baseline.
  double trust = 1;

  [[nodiscard]] std::size_t bytes() const { return HeapBytes(weights, losses); }
};

// `examples` are the same events unmasked, and `events` is how many they stand for.
Stacking CrossValidate(const Scope& scope, const Examples& examples, const Labelled& all,
                       Baseline& baseline, double events);

}  // namespace efda
