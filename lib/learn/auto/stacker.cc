#include "learn/auto/stacker.h"

#include <cmath>

#include "numeric/kernels.h"

namespace efda {
namespace {

constexpr int kMostSteps = 12;
constexpr double kLargestWeight = 100;

// In nats. A step that promises less is taken without a check, and is the last.
constexpr double kSmallGain = 0.5;

}  // namespace

Block ToLogits(std::span<const float> log_priors, float knee, Block scores) {
  Grid<float> origins(1, InWholeGroups(log_priors.size()));
  std::ranges::copy(log_priors, origins[0].begin());
  kernels::Squash(knee, std::array{0.0F}, origins.view());

  kernels::LogSoftmax(scores);
  kernels::Squash(knee, origins[0], scores);
  return scores;
}

void Pool(std::span<const ConstBlock> logits, std::span<const double> weights, Block result) {
  for (std::size_t k = 0; k < result.rows; ++k) std::ranges::fill(result[k], 0);
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (weights[i] == 0 || logits[i].rows == 0) continue;
    kernels::AddScaled(static_cast<float>(weights[i]), logits[i], result);
  }
}

Stacker::Stacker(std::vector<Prior> priors)
    : priors_(std::move(priors)), precision_(priors_.size(), priors_.size()) {
  for (const Prior& prior : priors_) weights_.push_back(prior.mean);
  Forget(1);
}

void Stacker::Forget(double share) {
  loss_ *= 1 - share;
  for (double& value : precision_.values()) value *= 1 - share;
  for (std::size_t i = 0; const Prior& prior : priors_) {
    precision_[i][i] += share / (prior.deviation * prior.deviation);
    ++i;
  }
}

void Stacker::Forget(double share, std::span<const double> means) {
  Forget(share);
  Matrix covariance = precision_;
  if (!kernels::Invert(covariance.view())) return;

  std::vector<double> pulls;
  for (std::size_t i = 0; const Prior& prior : priors_) {
    pulls.push_back(share * (means[i] - weights_[i]) / (prior.deviation * prior.deviation));
    ++i;
  }
  for (std::size_t i = 0; i < weights_.size(); ++i) {
    weights_[i] += kernels::Dot(covariance[i], pulls);
    if (!priors_[i].may_be_negative) weights_[i] = std::max(weights_[i], 0.0);
  }
}

Stacker::Objective Stacker::Evaluate(const kernels::Pooling& pooling,
                                     std::vector<double> weights) const {
  const std::size_t count = weights.size();
  Objective objective{.gradient = std::vector<double>(count), .hessian = Matrix(count, count)};
  objective.value = objective.loss =
      kernels::PoolingLoss(pooling, weights, objective.gradient, objective.hessian.view());

  std::vector<double> moved = weights;
  kernels::AddScaled(-1, weights_, moved);
  for (std::size_t i = 0; i < count; ++i) {
    const double pull = kernels::Dot(precision_[i], moved);
    objective.gradient[i] += pull;
    objective.value += pull * moved[i] / 2;
  }
  kernels::AddScaled(1, precision_.values(), objective.hessian.values());
  objective.weights = std::move(weights);
  return objective;
}

// To the least of the quadratic approximation. Weights that it would take below 0 are held there,
// the lowest first.
std::vector<double> Stacker::NewtonStep(const Objective& objective) const {
  const std::vector<double>& weights = objective.weights;
  std::vector<double> step(weights.size());
  Indices free;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (priors_[i].may_be_negative || weights[i] > 0 || objective.gradient[i] < 0)
      free.push_back(i);
  }

  while (!free.empty()) {
    Matrix inverse = PickSquare(objective.hessian, free);
    if (!kernels::Invert(inverse.view())) return std::vector<double>(weights.size());

    std::vector<double> slopes;
    for (const std::size_t i : free) step[i] = 0;
    for (const std::size_t i : free) {
      slopes.push_back(objective.gradient[i] + kernels::Dot(objective.hessian[i], step));
    }
    for (std::size_t place = 0; const std::size_t i : free) {
      step[i] = -kernels::Dot(inverse[place++], slopes);
    }

    const auto room = [&](std::size_t i) {
      return priors_[i].may_be_negative ? 1 : weights[i] + step[i];
    };
    const auto lowest = std::ranges::min_element(free, {}, room);
    if (room(*lowest) >= 0) break;
    step[*lowest] = -weights[*lowest];
    free.erase(lowest);
  }
  return step;
}

double Stacker::Learn(std::span<const ConstBlock> logits, const Outcomes& outcomes,
                      std::vector<double> start) {
  if (outcomes.classes.empty()) return 0;

  const kernels::Pooling pooling{logits, outcomes.classes, outcomes.weights};
  Objective best = Evaluate(pooling, start.empty() ? weights_ : std::move(start));
  std::vector<double> step = NewtonStep(best);
  for (int steps = 0; steps < kMostSteps; ++steps) {
    std::vector<double> weights = best.weights;
    kernels::AddScaled(1, step, weights);
    if (std::abs(kernels::Dot(step, best.gradient)) < 2 * kSmallGain) {
      best.weights = std::move(weights);
      break;
    }

    Objective next = Evaluate(pooling, std::move(weights));
    if (next.value < best.value) {
      best = std::move(next);
      step = NewtonStep(best);
    } else {
      for (double& change : step) change /= 2;
    }
  }

  if (kernels::AbsoluteSum(best.weights) <= kLargestWeight && std::isfinite(best.value)) {
    weights_ = std::move(best.weights);
    precision_ = std::move(best.hessian);
    loss_ += best.loss;
  }
  return best.loss;
}

std::vector<double> Stacker::StepWithout(std::size_t first, std::size_t count) const {
  std::vector<double> step(weights_.size());
  Indices kept;
  for (std::size_t i = 0; i < step.size(); ++i) {
    if (i >= first && i < first + count) {
      step[i] = -weights_[i];
    } else {
      kept.push_back(i);
    }
  }

  Matrix inverse = PickSquare(precision_, kept);
  if (!kernels::Invert(inverse.view())) return step;

  std::vector<double> slopes;
  for (const std::size_t i : kept) slopes.push_back(kernels::Dot(precision_[i], step));
  for (std::size_t place = 0; const std::size_t i : kept) {
    step[i] = -kernels::Dot(inverse[place++], slopes);
    if (!priors_[i].may_be_negative) step[i] = std::max(step[i], -weights_[i]);
  }
  return step;
}

double Stacker::Worth(std::size_t first, std::size_t count) const {
  const std::vector<double> step = StepWithout(first, count);
  double rise = 0;
  for (std::size_t i = 0; i < step.size(); ++i)
    rise += step[i] * kernels::Dot(precision_[i], step) / 2;
  return rise;
}

void Stacker::Drop(std::size_t first, std::size_t count) {
  kernels::AddScaled(1, StepWithout(first, count), weights_);
}

void Stacker::Store(const Archive& archive) {
  archive.Scalars("loss", loss_);
  archive.Field("weights", weights_);
  archive.Field("precision", precision_);
  archive.Require(weights_.size() == priors_.size() && precision_.rows() == priors_.size() &&
                  precision_.columns() == priors_.size());
}

}  // namespace efda
