// The weight, mean and centred scatter of each class's rows. They depend on which rows were added,
// and not on their order or on how they were split into blocks or shards.
//
// A missing value (NaN) adds nothing to its column's mean or scatter, which stay exact. Products
// between columns cover the rows that have both, and then depend slightly on the order.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "numeric/arrays.h"
#include "numeric/kernels.h"
#include "numeric/matrix.h"
#include "stats/algebra.h"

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

  // Adds all the rows of `other`, which has the same classes and columns.
  void Merge(const Moments& other);

  [[nodiscard]] std::size_t classes() const { return means_.rows(); }
  [[nodiscard]] std::size_t columns() const { return means_.columns(); }
  [[nodiscard]] std::span<const double> weights() const { return weights_.values(); }
  [[nodiscard]] bool has_gaps() const { return observed_.rows() > 0; }

  // The weight of class k's rows that have a value in this column.
  [[nodiscard]] double observed(std::size_t k, std::size_t column) const {
    return has_gaps() ? observed_[k][column] : weights()[k];
  }

  // Classes x columns; 0 where nothing was observed.
  [[nodiscard]] const Matrix& means() const { return means_; }

  // Columns x columns, valid on and below the diagonal; for kDiagonal, classes x columns.
  [[nodiscard]] const Matrix& scatter() const { return scatter_; }
  [[nodiscard]] const Matrix& class_scatter(std::size_t k) const { return class_scatters_[k]; }

  // For rows that are known only by their class means and their scatter.
  void SetScatter(Matrix scatter) { scatter_ = std::move(scatter); }

  [[nodiscard]] std::vector<ColumnSummary> Summaries() const;

  void Save(const std::string& prefix, Arrays& arrays) const;

  // Takes statistics of the present shape.
  void Load(const std::string& prefix, Arrays& arrays);

 private:
  void StartCountingGaps();
  void AddToClassScatters(ConstView deviations, Labels labels);

  Scatter kind_;
  Matrix weights_{0, 1};  // Classes x 1.
  Matrix observed_;       // Classes x columns, once a value has been missing.
  Matrix means_;
  Matrix scatter_;
  std::vector<Matrix> class_scatters_;
};

}  // namespace efda
