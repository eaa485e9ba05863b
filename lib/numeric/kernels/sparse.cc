#include "numeric/sparse.h"

#include <algorithm>
#include <vector>

#include "numeric/kernels/group.h"

namespace efda::kernels {
namespace {

using Rows = std::span<const TokenRow<float>>;

template <int Lanes>
using Part = Eigen::Array<float, Lanes, 1>;

template <int Lanes>
Eigen::Map<Part<Lanes>> At(float* first) {
  return Eigen::Map<Part<Lanes>>(first);
}

template <int Lanes>
Part<Lanes> At(const float* first) {
  return Eigen::Map<const Part<Lanes>>(first);
}

template <int Lanes>
void Sum(Rows rows, std::span<float> means, std::span<float> variances) {
  const std::size_t width = means.size();
  std::ranges::fill(means, 0);
  std::ranges::fill(variances, 0);
  for (const auto [row, x, uses] : rows) {
    for (std::size_t lane = 0; lane < width; lane += Lanes) {
      At<Lanes>(&means[lane]) += x * At<Lanes>(row + lane);
      At<Lanes>(&variances[lane]) += x * x * At<Lanes>(row + width + lane);
    }
  }
}

template <int Lanes>
void Update(Rows rows, const Step step) {
  const std::size_t width = step.gains.size();
  for (const auto [row, x, uses] : rows) {
    for (std::size_t lane = 0; lane < width; lane += Lanes) {
      auto mean = At<Lanes>(row + lane);
      auto variance = At<Lanes>(row + width + lane);

      const Part<Lanes> keep = At<Lanes>(&step.keeps[lane]);
      const Part<Lanes> reach = x * variance;
      mean = (mean + reach * At<Lanes>(&step.gains[lane])) * keep;
      variance =
          variance * (1 - x * reach * At<Lanes>(&step.curvatures[lane])).max(0.2F) * keep * keep +
          At<Lanes>(&step.noises[lane]);
    }
  }
}

}  // namespace

void SumBeliefs(Rows rows, std::span<float> means, std::span<float> variances) {
  means.size() == 4 ? Sum<4>(rows, means, variances) : Sum<8>(rows, means, variances);
}

void UpdateBeliefs(Rows rows, const Step& step) {
  step.gains.size() == 4 ? Update<4>(rows, step) : Update<8>(rows, step);
}

void SoftmaxOfOne(std::span<float> scores) {
  Eigen::Map<Eigen::ArrayXf> all(scores.data(), std::ssize(scores));
  const float top = all.maxCoeff();

  // One by one, so that no result depends on where the scores lie in memory.
  float total = 0;
  std::size_t first = 0;
  for (; first + kGroup <= scores.size(); first += kGroup) {
    const Group powers = (GroupAt(&scores[first]) - top).max(-40).exp();
    GroupAt(&scores[first]) = powers;
    total += powers.sum();
  }
  for (float& score : scores.subspan(first))
    total += score = std::exp(std::max(score - top, -40.0F));
  all *= 1 / total;
}

// Neighbours of one value share a log, which is of their product.
void AddLogCounts(Rows rows, std::size_t offset, std::span<const float> factors,
                  std::span<float> scores) {
  constexpr std::size_t kFactors = 4;
  constexpr float kLargestFactor = 1e9;

  const std::size_t classes = scores.size();
  thread_local std::vector<float> scratch;
  scratch.resize(std::max(scratch.size(), InWholeGroups(classes)));
  float* const products = scratch.data();

  for (std::size_t first = 0, end = 0; first < rows.size(); first = end) {
    const float x = rows[first].value;
    std::fill_n(products, InWholeGroups(classes), 1);
    for (; end < std::min(first + kFactors, rows.size()) && rows[end].value == x; ++end) {
      const float* const counts = rows[end].row + offset;
      for (std::size_t k = 0; k < classes; ++k) {
        products[k] *= std::min(std::abs(counts[k] * factors[k]) + 1, kLargestFactor);
      }
    }
    for (std::size_t k = 0; k < classes; k += kGroup)
      GroupAt(products + k) = GroupAt(products + k).log();
    for (std::size_t k = 0; k < classes; ++k) scores[k] += x * products[k];
  }
}

}  // namespace efda::kernels
