// Bayes' rule over fitted scorers: the posterior is the softmax of log prior + log densities.
#pragma once

#include <memory>
#include <vector>

#include "learn/scorer.h"

namespace efda {

class Predictor {
 public:
  Predictor() = default;
  Predictor(std::vector<double> log_priors, std::vector<std::unique_ptr<Scorer>> scorers)
      : log_priors_(std::move(log_priors)), scorers_(std::move(scorers)) {}

  [[nodiscard]] std::size_t classes() const { return log_priors_.size(); }

  // Fills rows x classes(). Each row is finite and sums to 1.
  void Posteriors(const Rows& rows, View<float> probabilities) const;

 private:
  void PosteriorsInFloat64(const Rows& rows, View<float> probabilities) const;

  std::vector<double> log_priors_;
  std::vector<std::unique_ptr<Scorer>> scorers_;
};

}  // namespace efda
