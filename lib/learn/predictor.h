// Bayes' rule over fitted scorers: the posterior is the softmax of log prior + log densities.
#pragma once

#include <memory>
#include <vector>

#include "learn/scorer.h"

namespace efda {

// Turns log densities into scores. Each is finite, unless its prior is 0.
void AddLogPriors(std::span<const double> log_priors, View<double> densities);

class Predictor {
 public:
  Predictor() = default;
  Predictor(std::vector<double> priors, std::vector<std::unique_ptr<Scorer>> scorers)
      : priors_(std::move(priors)), scorers_(std::move(scorers)) {}

  // As learned.
  [[nodiscard]] const std::vector<double>& priors() const { return priors_; }
  void SetPriors(const std::vector<double>& priors) {
    if (priors.size() == priors_.size()) priors_ = priors;
  }
  [[nodiscard]] std::size_t classes() const { return priors_.size(); }

  // Each fills rows x classes(). A log density is finite, and so is a posterior, which sums to 1.
  void LogDensities(const Rows& rows, View<double> densities) const;
  void Posteriors(const Rows& rows, std::span<const double> log_priors,
                  View<float> probabilities) const;

  // No columns if it has no such output.
  [[nodiscard]] Matrix Compute(Output output, const Rows& rows) const;

  // Adds each feature's part of one row's log-odds. The parts sum to all of it but the prior's.
  void Explain(const Rows& row, Contest contest, Evidence& evidence) const;

  [[nodiscard]] Deviance Deviate(const Rows& row, std::size_t k) const;

  [[nodiscard]] std::size_t bytes() const { return HeapBytes(priors_, scorers_); }

 private:
  void PosteriorsInFloat64(const Rows& rows, std::span<const double> log_priors,
                           View<float> probabilities) const;

  std::vector<double> priors_;
  std::vector<std::unique_ptr<Scorer>> scorers_;
};

}  // namespace efda
