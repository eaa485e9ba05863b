// The distribution of a generalised linear model's label. Its natural parameter is
// eta = offset + unit * score, and the prediction is the gradient of A(eta). The offset is the eta
// of the labels at the last milestone, so that a score of 0 predicts their mean.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/options.h"
#include "numeric/support.h"
#include "stats/moments.h"

namespace efda {

class Response {
 public:
  // Takes response and smoothing.
  explicit Response(Options& options);

  [[nodiscard]] bool is_numeric() const { return family_ != Family::kClass; }
  [[nodiscard]] bool starts_from_lda() const { return !is_numeric() && smoothing_ == 0; }
  [[nodiscard]] Support support() const;

  void Grow(std::size_t classes) { labels_.Grow(classes, 1); }

  [[nodiscard]] std::span<const double> class_weights() const { return labels_.weights(); }

  // Counts the one row of `labels`, before anything else is asked about it. True if it is the
  // first of its class.
  bool Count(Labels labels);

  void Uncount(Labels labels);
  void Scale(double factor) { labels_.Scale(factor); }
  void Regroup(const Places& classes) { labels_.Regroup(classes); }

  // Writes label - prediction for each score, in the scores' unit. Returns the curvature of A
  // there.
  double Residuals(Labels labels, std::span<const double> scores,
                   std::span<double> residuals) const;

  // For a numeric label. Rebase() sets the offset and the unit from the labels so far.
  void Rebase();
  [[nodiscard]] double Offset() const { return base_[0][0]; }
  [[nodiscard]] double Unit() const { return base_[0][1]; }
  [[nodiscard]] double Mean(double score) const;

  // How the score moves with the label's mean, at a score of 0.
  [[nodiscard]] double ScorePerLabel() const;

  // What keeps the mean of the predictions as it is, for scores of this variance.
  [[nodiscard]] double InterceptFor(double variance) const {
    return family_ == Family::kPoisson ? -variance / 2 : 0;
  }

  // `squared_error` is that of recent predictions.
  [[nodiscard]] double Variance(double mean, double squared_error) const {
    return family_ == Family::kPoisson ? mean : squared_error;
  }

  void Save(Arrays& arrays) const;
  void Load(Arrays& arrays);

 private:
  enum class Family : std::uint8_t { kClass, kGaussian, kPoisson };

  Family family_ = Family::kClass;
  double smoothing_ = 0;
  Matrix base_{1, 2};  // The offset, and the unit: 0 while all labels have been the same.
  Moments labels_{Scatter::kDiagonal};  // Each class's weight, and the moments of a numeric label.
};

}  // namespace efda
