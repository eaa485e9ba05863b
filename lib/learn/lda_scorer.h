// Scores for Gaussian classes that share one covariance. A missing value is integrated out.
#pragma once

#include <memory>

#include "learn/metric.h"
#include "learn/scorer.h"
#include "numeric/linear_form.h"

namespace efda {

// In the metric's standard units, class k has the mean offsets[k], and the weights
// confidence * precision * offsets[k].
struct Discriminants {
  std::vector<double> centre;
  Matrix offsets;
  Matrix weights;
  double confidence = 1;

  // -offsets[k] . weights[k] / 2.
  [[nodiscard]] std::vector<double> Biases() const;
};

class LdaScorer final : public Scorer {
 public:
  LdaScorer(std::shared_ptr<const Metric> metric, Discriminants discriminants);

  void AddLogDensities(const Rows& rows, View<double> scores) const override;
  [[nodiscard]] std::optional<Indices> TryPosteriors(const Rows& rows,
                                                     std::span<const double> log_priors,
                                                     View<float> probabilities) const override;

 private:
  LdaScorer(std::shared_ptr<const Metric> metric, Discriminants& discriminants,
            std::vector<double> biases);

  [[nodiscard]] Indices Gaps(std::span<const double> values) const;

  // Both take standardised rows that have the same gaps.
  void AddCorrectedScores(ConstView standard, const Indices& gaps, View<double> scores) const;
  void AddScoresOfTheRest(ConstView standard, const Indices& gaps, View<double> scores) const;

  std::shared_ptr<const Metric> metric_;
  Matrix offsets_;
  double confidence_;
  LinearForm form_;
};

}  // namespace efda
