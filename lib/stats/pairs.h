// For rows with missing values: the moments of each pair of columns, over the rows that have both.
// Like all moments they add, subtract and merge exactly, which no imputation would.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "numeric/arrays.h"
#include "numeric/heap_bytes.h"
#include "stats/algebra.h"

namespace efda {

class Pairs {
 public:
  // With `by_class`, each class's sums are kept apart too.
  explicit Pairs(bool by_class) : by_class_(by_class) {}

  void Grow(std::size_t classes, std::size_t columns);

  // If not, there were too many pairs and classes to keep a mean for each. Rows then count from
  // their class's mean so far, so that the order of rows has a slight effect.
  [[nodiscard]] bool is_exact() const { return !shared_; }

  // A negative weight removes the row. `centre` is its class's mean.
  Cancellation Add(std::size_t k, std::span<const double> row, double weight,
                   std::span<const double> centre);

  // Adds the scatter of complete rows, whose columns have these places: class k's if sums are by
  // class, and otherwise the pooled one.
  void AddScatter(std::size_t k, const Matrix& scatter, const Places& columns);

  void Merge(const Pairs& other, const Places& classes, const Places& columns);
  void Scale(double factor);

  // Each pair's correlation within classes, and the weight of its rows. Both are symmetric.
  struct Correlations {
    Matrix values;
    Matrix weights;
  };
  [[nodiscard]] Correlations Pooled() const { return Correlate(0, classes_); }
  [[nodiscard]] Correlations OfClass(std::size_t k) const { return Correlate(k, k + 1); }

  // Class k's mean of column i over the rows that also have column j. NaN if it is not known.
  [[nodiscard]] double MeanGiven(std::size_t k, std::size_t i, std::size_t j) const;

  void Save(const std::string& prefix, Arrays& arrays) const;

  // Takes statistics of the present shape.
  void Load(const std::string& prefix, Arrays& arrays);

  [[nodiscard]] std::size_t bytes() const {
    return HeapBytesOfAlike(means_) + HeapBytesOfAlike(sums_);
  }

 private:
  void Share();
  Matrix& MeansOf(std::size_t k) { return means_[shared_ ? 0 : k]; }
  Matrix& SumsOf(std::size_t k) { return sums_[by_class_ ? k : 0]; }
  [[nodiscard]] Correlations Correlate(std::size_t first_class, std::size_t end_class) const;

  bool by_class_;
  bool shared_ = false;
  std::size_t classes_ = 0;
  std::size_t columns_ = 0;

  // Each has a row for each pair i > j, in order of i and then of j.
  std::vector<Matrix> means_;  // The weight, and the means of i and of j.
  std::vector<Matrix> sums_;   // The centred products, and the squares of i and of j.
};

// Correlations that come from different rows need not fit together. This raises the eigenvalues
// that are negative, or within the noise that the gaps add. `observed` is the weight of each
// column's values, or 0 to leave it out, and `weight` that of all rows.
Matrix Reconcile(const Pairs::Correlations& correlations, std::span<const double> observed,
                 double weight);

}  // namespace efda
