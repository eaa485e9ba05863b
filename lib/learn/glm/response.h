// The distribution of a generalised linear model's label. Its natural parameter is
// eta = offset + unit * score, and the prediction is the gradient of A(eta). The offset is the eta
// of the labels so far, so that a score of 0 predicts their mean.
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

  // Writes label - prediction for each score, in the scores' unit. Returns the curvature of A
  // there.
  double Residuals(Labels labels, std::span<const double> scores,
                   std::span<double> residuals) const;

  // For a numeric label.
  [[nodiscard]] double Offset() const;
  [[nodiscard]] double Unit() const;
  [[nodiscard]] double Mean(double score) const;

  // `squared_error` is that of recent predictions.
  [[nodiscard]] double Variance(double mean, double squared_error) const {
    return family_ == Family::kPoisson ? mean : squared_error;
  }

  void Save(Arrays& arrays) const { labels_.Save("glm/labels/", arrays); }
  void Load(Arrays& arrays) { labels_.Load("glm/labels/", arrays); }

 private:
  enum class Family : std::uint8_t { kClass, kGaussian, kPoisson };

  Family family_ = Family::kClass;
  double smoothing_ = 0;
  Moments labels_{Scatter::kDiagonal};  // Each class's weight, and the moments of a numeric label.
};

}  // namespace efda
