// Linear discriminants: class means, solved against a metric.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "learn/gaussian/metric.h"

namespace efda {

// Fisher's directions in standard units, the most separating first. Rows of one class have a
// variance of 1 along each.
struct Projection {
  Matrix directions;
  std::vector<double> origin;  // The coordinates of the mean of all rows.
  std::vector<double> shares;  // Of the separation.
};

// In the metric's standard units around `centre`, class k has the mean offsets[k], and the weights
// confidence * precision * offsets[k].
struct Discriminants {
  std::shared_ptr<const Metric> metric;
  std::vector<double> centre;
  Matrix offsets;
  Matrix weights;
  double confidence = 1;
  std::vector<double> class_weights;
  double noise_rows =
      0;  // A class of this weight keeps half of its mean's distance from the others.
  std::optional<std::size_t> dimensions;  // That the means were reduced to.

  double kept_share = 1;  // Of the separation, after that.

  // -offsets[k] . weights[k] / 2.
  [[nodiscard]] std::vector<double> Biases() const;

  // Writes class k's mean in the features' own units, if it has that class.
  void Locate(std::size_t k, std::span<double> numbers) const;

  [[nodiscard]] Projection Project() const;

  // Keeps only the means' parts along the first directions.
  void Reduce(std::size_t count);

  // Multiplies the log-odds.
  void Temper(double factor);

  [[nodiscard]] std::size_t bytes() const {
    return HeapBytes(metric, centre, offsets, weights, class_weights);
  }
};

// Keeps each class's solved mean, and solves it again only when the class has changed.
class Solution {
 public:
  explicit Solution(Metric metric) : metric_(std::make_shared<const Metric>(std::move(metric))) {}

  [[nodiscard]] const Metric& metric() const { return *metric_; }

  Discriminants Solve(const Moments& moments, Estimator estimator);

  // Tempers discriminants that came from Solve(), by as much as the first that it was given.
  void Temper(Discriminants& discriminants);

  // After rows were removed: a class may have the same weight as before, and another mean.
  void Invalidate() { solved_weights_.clear(); }

  // After the moments were scaled, which moves no mean.
  void Scale(double factor) { ScaleWeights(factor, solved_weights_); }

  [[nodiscard]] std::size_t bytes() const {
    return HeapBytes(metric_, offsets_, directions_, squares_, solved_weights_);
  }

 private:
  void Update(const Moments& moments);
  [[nodiscard]] double Spread(std::span<const double> weights) const;
  void Shrink(Discriminants& discriminants) const;

  std::shared_ptr<const Metric> metric_;
  Matrix offsets_;               // Each class mean, in standard units.
  Matrix directions_;            // precision * offset.
  std::vector<double> squares_;  // offset . direction.
  std::vector<double> solved_weights_;
  std::optional<double> tempering_;
};

}  // namespace efda
