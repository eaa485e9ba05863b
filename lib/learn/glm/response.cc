#include "learn/glm/response.h"

#include <array>
#include <cmath>

#include "base/error.h"

namespace efda {

Response::Response(Options& options) {
  const std::string name =
      options.Choice("response", {"multinomial", "bernoulli", "gaussian", "poisson"});
  if (name == "gaussian") family_ = Family::kGaussian;
  if (name == "poisson") family_ = Family::kPoisson;

  smoothing_ = options.Number("smoothing", 0, 1).value_or(0);
  if (smoothing_ > 0 && is_numeric()) {
    throw Error(Cause::kInvalid, "smoothing is for classes, not for response={}", name);
  }
}

Support Response::support() const {
  if (family_ == Family::kPoisson) {
    return {.lowest = 0, .highest = 1e15, .description = "a count from 0 to 1e15"};
  }
  return {.lowest = -1e100, .highest = 1e100, .description = "a number of size up to 1e100"};
}

bool Response::Count(Labels labels) {
  const bool is_first = labels_.weights()[static_cast<std::size_t>(labels.classes[0])] == 0;
  const double target = is_numeric() ? labels.targets[0] : 0;
  labels_.Add({&target, 1, 1}, labels, /*may_have_gaps=*/false);
  if (is_first && is_numeric()) Rebase();
  return is_first;
}

void Response::Uncount(Labels labels) {
  const double target = is_numeric() ? labels.targets[0] : 0;
  labels_.Remove({&target, 1, 1}, labels);
}

void Response::Rebase() {
  const double weight = labels_.weights()[0];
  const double mean = labels_.means()[0][0];
  const double deviation = std::sqrt(labels_.scatter()[0][0] / weight);
  if (family_ == Family::kGaussian)
    base_ = RowOf(std::array{mean, deviation > 1e-140 ? deviation : 0});
  if (family_ == Family::kPoisson) {
    base_ = RowOf(std::array{std::log(std::max(mean, 0.5 / (weight + 1))), 1.0});
  }
}

double Response::ScorePerLabel() const {
  if (family_ == Family::kPoisson) return std::exp(-Offset());
  return Unit() > 0 ? 1 / Unit() : 0;
}

void Response::Save(Arrays& arrays) const {
  labels_.Save("glm/labels/", arrays);
  arrays.Put("glm/base", base_);
}

void Response::Load(Arrays& arrays) {
  labels_.Load("glm/labels/", arrays);
  base_ = arrays.Take("glm/base", 1, 2);
}

double Response::Mean(double score) const {
  const double eta = Offset() + Unit() * score;
  return family_ == Family::kPoisson ? std::exp(std::min(eta, 100.0))
                                     : std::clamp(eta, -1e110, 1e110);
}

double Response::Residuals(Labels labels, std::span<const double> scores,
                           std::span<double> residuals) const {
  if (is_numeric()) {
    const double mean = Mean(scores[0]);
    const double error = labels.targets[0] - mean;
    const bool is_count = family_ == Family::kPoisson;
    residuals[0] = is_count ? error : std::clamp(error * ScorePerLabel(), -100.0, 100.0);
    return is_count ? std::max(mean, labels.targets[0]) : 1;
  }

  const double top = std::ranges::max(scores);
  std::ranges::transform(scores, residuals.begin(),
                         [top](double score) { return std::max(score - top, -600.0); });
  kernels::Exp(residuals);
  for (std::size_t k = 0; k < scores.size(); ++k) residuals[k] *= labels_.weights()[k] + 0.5;

  const double total = kernels::AbsoluteSum(residuals);
  const double spread = 1 - kernels::Dot(residuals, residuals) / (total * total);
  const double smoothed = smoothing_ / static_cast<double>(scores.size());
  for (double& residual : residuals) residual = smoothed - residual / total;
  residuals[static_cast<std::size_t>(labels.classes[0])] += 1 - smoothing_;

  // Where the softmax is flat, a step could still carry it far past the label.
  return spread / 2 + 0.05;
}

}  // namespace efda
