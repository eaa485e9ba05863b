// The weight, mean and centred scatter of each class's rows. They depend on which rows were added,
// and not on their order or on how they were split into blocks or shards.
//
// A missing value (NaN) adds nothing to its column's mean or sum of squares. The product of two
// columns is then their correlation, over the rows that have both, times their roots of those sums.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "numeric/arrays.h"
#include "numeric/heap_bytes.h"
#include "numeric/kernels.h"
#include "numeric/matrix.h"
#include "stats/algebra.h"
#include "stats/pairs.h"

namespace efda {

using kernels::Labels;

enum class Scatter : std::uint8_t {
  kPooled,    // One full matrix: the sum over the classes.
  kPerClass,  // That, and each class's own.
  kDiagonal,  // Each class's own sum of squares for each column.
};

// One column, over all classes.
struct ColumnSummary {
  double weight = 0;   // Of the rows that have a value.
  double mean = 0;     // Exactly the value, if there is only one.
  double within = 0;   // The sum of squares around the class means.
  double total = 0;    // The sum of squares around `mean`.
  double freedom = 0;  // The degrees of freedom of `within`.
};

class Moments {
 public:
  explicit Moments(Scatter kind) : kind_(kind) {}

  // Adds empty classes, and columns that were missing in every row so far.
  void Grow(std::size_t classes, std::size_t columns);

  // Weights must be above 0. Without `may_have_gaps`, no value may be NaN.
  void Add(ConstView rows, Labels labels, bool may_have_gaps);

  // For rows that were added. A class that loses all of its rows keeps the least weight.
  Cancellation Remove(ConstView rows, Labels labels);

  // Adds the rows of `other`, for whose classes and columns it has room. The pooled scatter does
  // not know what came from a class that is dropped, so it shrinks in proportion.
  void Merge(const Moments& other, const Places& classes, const Places& columns);

  void Regroup(const Places& classes);
  void Scale(double factor);

  [[nodiscard]] std::size_t classes() const { return means_.rows(); }
  [[nodiscard]] std::size_t columns() const { return means_.columns(); }
  [[nodiscard]] std::span<const double> weights() const { return weights_.values(); }
  [[nodiscard]] bool has_gaps() const { return observed_.rows() > 0; }
  [[nodiscard]] bool is_exact() const { return !pairs_ || pairs_->is_exact(); }

  // The weight of class k's rows that have a value in this column.
  [[nodiscard]] double observed(std::size_t k, std::size_t column) const {
    return has_gaps() ? observed_[k][column] : weights()[k];
  }

  // Classes x columns; 0 where nothing was observed.
  [[nodiscard]] const Matrix& means() const { return means_; }

  // Columns x columns, valid on and below the diagonal; for kDiagonal, classes x columns. After a
  // gap, the first call since a change takes about as long as a factorisation.
  [[nodiscard]] const Matrix& scatter() const { return pairs_ ? Completed().scatter : scatter_; }
  [[nodiscard]] const Matrix& class_scatter(std::size_t k) const {
    return (pairs_ ? Completed().class_scatters : class_scatters_)[k];
  }

  // What to add to means() for the rows that lack a value, by regression on their other values. No
  // rows if there is nothing to add.
  [[nodiscard]] Matrix MeanShifts() const { return pairs_ ? Completed().shifts : Matrix(); }

  // For rows that are known only by their class means and their scatter.
  void SetScatter(Matrix scatter) { scatter_ = std::move(scatter); }

  [[nodiscard]] std::vector<ColumnSummary> Summaries() const;

  [[nodiscard]] std::size_t bytes() const;

  void Save(const std::string& prefix, Arrays& arrays) const;

  // Takes statistics of the present shape.
  void Load(const std::string& prefix, Arrays& arrays);

 private:
  struct Completion {
    Matrix scatter;
    std::vector<Matrix> class_scatters;
    Matrix shifts;

    [[nodiscard]] std::size_t bytes() const {
      return HeapBytes(scatter, shifts) + HeapBytesOfAlike(class_scatters);
    }
  };

  void AddProducts(ConstView deviations, Labels labels, double sign);
  void AddSquare(std::size_t k, std::size_t column, double square);
  void MergeScatter(const Moments& other, const Places& classes, const Places& columns);
  void MergeMeans(const Moments& other, const Places& classes, const Places& columns);
  void CheckPossible(const std::string& prefix) const;

  // In gaps.cc.
  void StartCountingGaps();
  Cancellation UpdatePairs(ConstView rows, Labels labels, double sign);
  void MergePairs(const Moments& other, const Places& classes, const Places& columns);
  void AddTo(Pairs& pairs, const Places& classes, const Places& columns, std::size_t width) const;
  [[nodiscard]] const Completion& Completed() const;
  [[nodiscard]] Matrix Shifts(const Pairs& pairs, Matrix correlations) const;

  Scatter kind_;
  Matrix weights_{0, 1};  // Classes x 1.
  Matrix observed_;       // Classes x columns, once a value has been missing.
  Matrix means_;
  Matrix scatter_;
  std::vector<Matrix> class_scatters_;

  // Once a value has been missing, the full scatters above keep only their diagonals. Products are
  // then in the moments of the complete rows, of which there is one, and in the pairs of the
  // others.
  std::vector<Moments> complete_;
  std::optional<Pairs> pairs_;
  mutable std::optional<Completion> completion_;
};

}  // namespace efda
