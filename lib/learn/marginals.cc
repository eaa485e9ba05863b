#include "learn/marginals.h"

#include <cmath>
#include <numbers>

#include "family/family.h"

namespace efda {

NormalComponent Collapsed(const NormalMixture& mixture) {
  NormalComponent pooled{.weight = 0};
  for (const auto& [weight, mean, variance] : mixture) {
    if (std::isnan(mean)) continue;
    pooled.weight += weight;
    pooled.mean += weight * mean;
  }
  pooled.mean /= pooled.weight;

  for (const auto& [weight, mean, variance] : mixture) {
    if (!std::isnan(mean)) pooled.variance += weight * (variance + std::pow(mean - pooled.mean, 2));
  }
  pooled.variance /= pooled.weight;
  return pooled;
}

std::vector<double> NumberMarginal::Densities(std::size_t k, std::span<const double> values) const {
  if (family) {
    std::vector<double> densities = family->LogDensities(values, links[k]);
    for (double& density : densities) density = std::exp(density);
    return densities;
  }

  const double total = Collapsed(mixtures[k]).weight;
  std::vector<double> densities(values.size());
  for (const auto& [weight, mean, variance] : mixtures[k]) {
    const double height = weight / total / std::sqrt(2 * std::numbers::pi * variance);
    for (std::size_t i = 0; i < values.size(); ++i) {
      densities[i] += height * std::exp(-std::pow(values[i] - mean, 2) / variance / 2);
    }
  }
  return densities;
}

void Marginals::Add(std::size_t column, std::size_t k, const NormalComponent& component) {
  std::vector<NormalMixture>& mixtures = numbers[column].mixtures;
  mixtures.resize(std::max(mixtures.size(), k + 1));
  mixtures[k].push_back(component);
}

}  // namespace efda
