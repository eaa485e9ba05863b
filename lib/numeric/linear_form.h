// Class scores that are linear in a row: z . weights[k] + biases[k], with z = (row - centre) *
// scale. Centring and scaling keep the terms small, so that float32 is usually accurate enough.
#pragma once

#include <span>
#include <vector>

#include "numeric/heap_bytes.h"
#include "numeric/matrix.h"

namespace efda {

// z for each row's first columns, with 0 for a missing value.
Matrix Standardise(ConstView rows, std::span<const double> centre, std::span<const double> scale);

class LinearForm {
 public:
  LinearForm(std::vector<double> centre, std::vector<double> scale, Matrix weights,
             std::vector<double> biases);

  [[nodiscard]] std::size_t columns() const { return centre_.size(); }
  [[nodiscard]] const Matrix& weights() const { return weights_; }

  [[nodiscard]] Matrix Standardise(ConstView rows) const {
    return efda::Standardise(rows, centre_, scale_);
  }

  // Adds the scores of standardised rows, in float64.
  void AddScores(ConstView standard, View<double> scores) const;

  // The softmax of score + log prior, in float32. Returns the rows that need float64 instead.
  [[nodiscard]] Indices SinglePosteriors(ConstView rows, std::span<const double> log_priors,
                                         View<float> probabilities) const;

  [[nodiscard]] std::size_t bytes() const {
    return HeapBytes(centre_, scale_, weights_, biases_, single_weights_);
  }

 private:
  std::vector<double> centre_;
  std::vector<double> scale_;
  Matrix weights_;
  std::vector<double> biases_;

  Grid<float> single_weights_;
  double largest_norm_ = 0;
};

}  // namespace efda
