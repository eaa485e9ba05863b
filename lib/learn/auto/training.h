// Labelled events as experts are fitted to them.
#pragma once

#include <vector>

#include "feature/rows.h"
#include "numeric/blocks.h"
#include "stats/moments.h"

namespace efda {

// The chosen events of the chosen rows of a block, in those orders.
Grid<float> PickEvents(ConstBlock block, const Indices& rows, const Indices& events);
Grid<float> BlockOf(ConstView table);

// 0, 1, ... count - 1.
Indices Iota(std::size_t count);

// The same events as they came, but masked, and in standard columns.
struct Labelled {
  Rows rows;
  ConstBlock columns;
  Labels labels;
  std::size_t numbers = 0;  // The first columns, which are not indicators.
};

struct ClassSummary {
  std::vector<double> weights;
  Matrix means;                   // Classes x columns.
  std::vector<double> variances;  // Within classes. Each is above 0.
  std::vector<double> strengths;  // The share of each column's variance that lies between classes.
  Indices ranking;                // The columns, the strongest first.

  [[nodiscard]] std::size_t bytes() const {
    return HeapBytes(weights, means, variances, strengths, ranking);
  }
};

// Some of those events. The classes follow each other in whole groups, and the columns are in the
// order of their strength, so an expert that cannot afford them all takes the first.
class Training {
 public:
  Training(const Labelled& all, const Indices& chosen, std::size_t classes);

  [[nodiscard]] std::size_t classes() const { return counts_.size(); }
  [[nodiscard]] std::size_t count(std::size_t k) const { return counts_[k]; }
  [[nodiscard]] bool IsNumber(std::size_t column) const {
    return summary.ranking[column] < all_.numbers;
  }

  // Of a block with these events: the part of class k, and the weights of that.
  [[nodiscard]] ConstBlock Of(std::size_t k, ConstBlock block) const {
    return block.Columns(starts_[k], InWholeGroups(counts_[k]));
  }
  [[nodiscard]] std::span<const float> WeightsOf(std::size_t k) const {
    return std::span(weights).subspan(starts_[k], InWholeGroups(counts_[k]));
  }

  // Also of such a block. The scatter within the classes is valid on and below the diagonal.
  [[nodiscard]] ClassSummary Summarise(ConstBlock block) const;
  [[nodiscard]] Matrix Scatter(ConstBlock block, const ClassSummary& of_block) const;

  // The events as they came.
  [[nodiscard]] PickedRows rows() const { return {all_.rows, events_}; }

  // A spare lane repeats an event, without a class or a weight.
  Grid<float> columns;
  Places labels;
  std::vector<float> weights;
  ClassSummary summary;  // Of the standard columns in their own order.

 private:
  const Labelled& all_;
  Indices events_;
  Indices starts_;
  Indices counts_;
};

// A variance in standard units that is above the roundings of float32.
inline constexpr double kRidge = 3e-4;

// The covariance within classes, from its scatter. Correlations keep this share of their size.
Matrix CovarianceOf(Matrix scatter, const ClassSummary& summary, double kept);

// A lower triangular W with W' W = inverse(covariance), of which only the lower triangle is read,
// and the log of its determinant. If that is not positive definite, the identity.
struct Whitener {
  Whitener() = default;
  explicit Whitener(Matrix covariance);

  // The first columns whitened, and then a row of their sums of squares.
  [[nodiscard]] Grid<float> Apply(ConstBlock columns) const;

  Grid<float> weights;
  double log_determinant = 0;

  [[nodiscard]] std::size_t bytes() const { return HeapBytes(weights); }
};

}  // namespace efda
