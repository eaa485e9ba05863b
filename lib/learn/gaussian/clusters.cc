#include "learn/gaussian/clusters.h"

#include <cmath>
#include <tuple>

#include "numeric/kernels.h"

namespace efda {

Clusters::Clusters(Matrix centroids, std::vector<double> weights)
    : centroids_(std::move(centroids)), weights_(std::move(weights)) {
  for (std::size_t cluster = 0; cluster < weights_.size(); ++cluster) UpdateCosts(cluster);
}

std::vector<double> Clusters::Mean() const {
  const double total = kernels::AbsoluteSum(weights_);
  std::vector<double> mean(centroids_.columns());
  for (std::size_t i = 0; i < weights_.size(); ++i) {
    kernels::AddScaled(weights_[i] / total, centroids_[i], mean);
  }
  return mean;
}

void Clusters::UpdateCosts(std::size_t cluster) {
  const std::span<double> costs = costs_[cluster].first(weights_.size());
  kernels::SquaredDistances(centroids_, centroids_[cluster], costs);
  for (std::size_t other = 0; other < costs.size(); ++other) {
    costs[other] *= weights_[cluster] * weights_[other] / (weights_[cluster] + weights_[other]);
    costs_[other][cluster] = costs[other];
  }
}

void Clusters::Add(std::span<const double> row, double weight) {
  const std::size_t added = weights_.size();
  centroids_.Grow(added + 1, row.size());
  std::ranges::copy(row, centroids_[added].begin());
  if (std::isnan(kernels::AbsoluteSum(row))) {
    std::ranges::transform(row, Mean(), centroids_[added].begin(), [](double value, double mean) {
      return std::isnan(value) ? mean : value;
    });
  }

  weights_.push_back(weight);
  UpdateCosts(added);
  MergeDownTo(kMost);
}

void Clusters::MergeDownTo(std::size_t count) {
  while (weights_.size() > count) {
    std::size_t kept = 0;
    std::size_t gone = 1;
    double least = costs_[gone][kept];
    for (std::size_t i = 2; i < weights_.size(); ++i) {
      const std::span<const double> costs = costs_[i];
      for (std::size_t j = 0; j < i; ++j) {
        if (costs[j] < least) std::tie(least, kept, gone) = std::tuple(costs[j], j, i);
      }
    }

    weights_[kept] += weights_[gone];
    const double share = weights_[gone] / weights_[kept];
    std::ranges::transform(
        centroids_[kept], centroids_[gone], centroids_[kept].begin(),
        [share](double own, double other) { return own + share * (other - own); });

    // The last takes the place that is free.
    const std::size_t last = weights_.size() - 1;
    weights_[gone] = weights_[last];
    if (gone != last) std::ranges::copy(centroids_[last], centroids_[gone].begin());
    for (std::size_t i = 0; i < last; ++i) costs_[i][gone] = costs_[gone][i] = costs_[last][i];
    weights_.pop_back();
    centroids_.Grow(last, centroids_.columns());
    UpdateCosts(kept);
  }
}

}  // namespace efda
