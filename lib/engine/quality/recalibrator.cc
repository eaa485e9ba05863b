#include "engine/quality/recalibrator.h"

#include <cmath>

#include "base/limits.h"

namespace efda {
namespace {

constexpr double kStep = 0.1;
constexpr double kMemory = 0.9998;  // Of the squared gradients, so that steps never stop.
constexpr double kAveragedLabels = 1000;

double Squashed(double log) { return -2 * std::log1p(-log / 2); }

std::vector<double> Logs(std::span<const float> probabilities) {
  std::vector<double> logs;
  logs.reserve(probabilities.size());
  for (const float probability : probabilities)
    logs.push_back(std::max<double>(probability, 1e-37));
  kernels::Log(logs);
  return logs;
}

}  // namespace

void Recalibrator::Score(Field field, std::span<const double> logs,
                         std::span<double> scores) const {
  const std::span<const double> parameters = state_[field];
  for (std::size_t k = 0; k < logs.size(); ++k) {
    scores[k] = (1 + parameters[kOfLog]) * logs[k] + parameters[kOfSquashed] * Squashed(logs[k]) +
                (kBiases + k < parameters.size() ? parameters[kBiases + k] : 0);
  }
}

void Recalibrator::Scores(std::span<const float> uncalibrated, std::span<double> scores) const {
  Score(kAverage, Logs(uncalibrated), scores);
  MakeFinite({scores.data(), 1, scores.size()});
}

void Recalibrator::Learn(const Served& served, const kernels::Labels& label) {
  const std::size_t classes = served.uncalibrated.size();
  if (classes < 2 || served.classes != nullptr ||
      std::cmp_greater_equal(std::ranges::max(label.classes), classes)) {
    return;
  }
  if (kBiases + classes > state_.columns()) state_.Grow(kFields, kBiases + classes);

  const std::vector<double> logs = Logs(served.uncalibrated);
  Matrix scores(1, classes);
  Grid<float> probabilities(1, classes);
  Score(kCurrent, logs, scores[0]);
  MakeFinite(scores.view());
  kernels::Softmax(scores.view(), probabilities.view());

  // Of the log-likelihood.
  std::vector<double> gradient(kBiases + classes);
  for (std::size_t part = 0; part < label.classes.size(); ++part) {
    gradient[kBiases + static_cast<std::size_t>(label.classes[part])] += label.weight(part);
  }
  const double weight = kernels::AbsoluteSum(gradient);
  for (std::size_t k = 0; k < classes; ++k) {
    const double residual = gradient[kBiases + k] -= weight * probabilities[0][k];
    gradient[kOfLog] += residual * logs[k];
    gradient[kOfSquashed] += residual * Squashed(logs[k]);
  }

  for (std::size_t i = 0; i < gradient.size(); ++i) {
    double& squares = state_[kSquares][i];
    squares = kMemory * std::abs(squares) + gradient[i] * gradient[i];
    state_[kCurrent][i] += kStep * gradient[i] / std::sqrt(squares + 1);
  }

  // Neither factor falls below 0, so a higher probability never gets a lower score.
  state_[kCurrent][kOfLog] = std::max(state_[kCurrent][kOfLog], -1.0);
  state_[kCurrent][kOfSquashed] = std::max(state_[kCurrent][kOfSquashed], 0.0);
  const double averaged = std::min(1 + static_cast<double>(++labels_) / 8, kAveragedLabels);
  kernels::MoveTowards(state_[kCurrent], 1 / averaged, state_[kAverage]);
}

void Recalibrator::Save(Arrays& arrays) const {
  arrays.PutCounts("recalibration/counts", {state_.columns() - kBiases, labels_});
  arrays.Put("recalibration", state_);
}

void Recalibrator::Load(std::size_t classes, Arrays& arrays) {
  const Indices counts = arrays.TakeCounts("recalibration/counts", {classes, limits::kCount});
  state_ = arrays.Take("recalibration", kFields, kBiases + counts[0]);
  labels_ = counts[1];
}

}  // namespace efda
