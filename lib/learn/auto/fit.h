// All that an ensemble derives from its sample, and scores with. None of it is stored.
#pragma once

#include <functional>

#include "learn/auto/columns.h"
#include "learn/auto/sample.h"
#include "learn/auto/validation.h"

namespace efda {

class EnsembleFit {
 public:
  // To the settled rows. `weigh` gives the weights, and may find them from those rows.
  EnsembleFit(const Schema& schema, const StratifiedSample& sample,
              const std::function<Stacking(const Labelled&)>& weigh);

  // Follows the sample's rows up to `end`, and makes room for so many classes.
  void CatchUp(const StratifiedSample& sample, std::size_t end, std::size_t classes);

  // Writes log f(row | class) for each class, up to a constant: 0 for a class of which nothing is
  // known. `baseline` gives its fit, and is only called if that is needed.
  void LogDensities(const Rows& rows, const std::function<const FittedKind&()>& baseline,
                    View<double> densities) const;

  // Each class's mean of each number, among the rows that it has followed. NaN where it has none.
  const Matrix& Means(const StratifiedSample& sample);

  // The shares of the classes in the sample.
  [[nodiscard]] std::span<const float> log_priors() const { return log_priors_; }
  [[nodiscard]] const Ranges& ranges() const { return ranges_; }
  [[nodiscard]] const StandardColumns& columns() const { return columns_; }
  [[nodiscard]] const ClassSummary& summary() const { return summary_; }

  // False if a row lies where these events have not been, and the other's have.
  [[nodiscard]] bool Covers(const Rows& rows, std::size_t row, const EnsembleFit& other) const {
    return ranges_.Covers(rows.numbers[row], other.ranges_) &&
           !columns_.LacksLevel(rows.levels[row], other.columns_);
  }

  [[nodiscard]] std::size_t bytes() const {
    return HeapBytes(ranges_, columns_, summary_, stacking_, committee_, weights_, log_priors_,
                     young_, means_);
  }

 private:
  // Standard columns, if any expert takes them.
  [[nodiscard]] Grid<float> ColumnsOf(const Rows& masked) const {
    return committee_.takes_columns() ? columns_.Apply(masked) : Grid<float>();
  }

  // For a few events: their log posteriors at the sample's priors. Each event's scores move its
  // entry of `unfamiliar` of the way to those for gaps.
  [[nodiscard]] Grid<float> Score(const Rows& rows, ConstBlock lda,
                                  std::span<const float> unfamiliar) const;
  void RaiseYoungClasses(ConstBlock lda, Block logs) const;

  Ranges ranges_;
  StandardColumns columns_;
  ClassSummary summary_;  // Of the settled rows.
  Stacking stacking_;
  Committee committee_;

  std::size_t followed_ = 0;     // Of the sample's rows.
  std::vector<double> weights_;  // Of each class among them.
  std::vector<float> log_priors_;
  Indices young_;
  Matrix means_;  // Empty until asked for.
};

}  // namespace efda
