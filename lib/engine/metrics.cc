#include "engine/metrics.h"

#include <algorithm>
#include <cmath>

namespace efda {

void RegressionMetrics::Add(double predicted, double truth, double weight) {
  ++events_;
  if (std::isnan(predicted)) return;
  weight_ += weight;
  squared_ += weight * (predicted - truth) * (predicted - truth);
  absolute_ += weight * std::abs(predicted - truth);
}

void Metrics::Add(std::span<const float> probabilities, std::int32_t truth, double weight,
                  std::optional<std::size_t> decided) {
  ++events_;
  AddShare(probabilities, truth, weight, decided);
}

void Metrics::AddShare(std::span<const float> probabilities, std::int32_t truth, double weight,
                       std::optional<std::size_t> decided) {
  weight_ += weight;
  if (truth < 0) return;

  const auto k = static_cast<std::size_t>(truth);
  const std::size_t top = Prediction(probabilities).value_or(0);
  const double confidence = probabilities[top];
  const double correctness = top == k ? 1 : 0;
  const auto bin =
      static_cast<std::size_t>(confidence * static_cast<double>(overconfidence_.size()));

  known_weight_ += weight;
  if (probabilities.size() > 1 && decided.value_or(top) == k) correct_ += weight;
  loss_ -= weight * std::log(std::max<double>(probabilities[k], 1e-15));
  overconfidence_[std::min(bin, overconfidence_.size() - 1)] += weight * (confidence - correctness);
}

double Metrics::CalibrationError() const {
  double total = 0;
  for (const double excess : overconfidence_) total += std::abs(excess);
  return total / known_weight_;
}

}  // namespace efda
