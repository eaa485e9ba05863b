// A generalised linear model's coefficients for hashed tokens. They take their steps with the rest,
// from the same residuals.
#pragma once

#include <memory>

#include "learn/learner.h"
#include "learn/sparse/hashed_features.h"
#include "learn/sparse/regression_table.h"

namespace efda {

class TokenCoefficients {
 public:
  TokenCoefficients();

  // A copy has coefficients of its own.
  TokenCoefficients(const TokenCoefficients& other)
      : features_(other.features_), table_(std::make_shared<RegressionTable>(*other.table_)) {}
  TokenCoefficients& operator=(const TokenCoefficients&) = delete;

  [[nodiscard]] const TokenTable<float>& table() const { return table_->table(); }

  void Grow(const Schema& schema, std::size_t scores);
  void Scale(double factor) { table_->Forget(factor); }
  void Regroup(const Places& classes) { table_->Regroup(classes); }

  // Adds to the scores of one row, for which Step() follows. A negative weight steps back. A
  // curvature is given for a numeric label, and otherwise follows from the residuals. Without any,
  // no step is taken.
  void Score(const Rows& row, double weight, std::span<double> scores);
  void Step(std::span<const double> residuals, double curvature);

  // Null if there are no tokens.
  std::unique_ptr<Scorer> Fit();

  void Save(Arrays& arrays) const;
  void Load(Arrays& arrays);

  [[nodiscard]] std::size_t bytes() const { return HeapBytes(*table_, rows_, released_); }

 private:
  HashedFeatures features_;
  std::shared_ptr<RegressionTable> table_;  // With scorers.

  // Of the event at hand.
  std::vector<TokenRow<float>> rows_;
  std::vector<std::uint64_t> released_;
  double weight_ = 0;
};

}  // namespace efda
