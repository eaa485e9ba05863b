#include "learn/gaussian/clusters.h"

#include <cmath>

#include "numeric/kernels.h"
#include "stats/algebra.h"

namespace efda {

Clusters::Clusters(Matrix centroids, std::vector<double> weights, std::size_t most)
    : most_(most), centroids_(std::move(centroids)), weights_(std::move(weights)) {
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

std::vector<double> Clusters::Filled(std::span<const double> row) const {
  std::vector<double> filled = Mean();
  std::ranges::transform(row, filled, filled.begin(), [](double value, double mean) {
    return std::isnan(value) ? mean : value;
  });
  return filled;
}

std::optional<Clusters::Merged> Clusters::Add(std::span<const double> row, double weight,
                                              std::span<double> deviation) {
  const std::size_t added = weights_.size();
  centroids_.Grow(added + 1, row.size());
  if (std::isnan(kernels::AbsoluteSum(row))) {
    std::ranges::copy(Filled(row), centroids_[added].begin());
  } else {
    std::ranges::copy(row, centroids_[added].begin());
  }

  weights_.push_back(weight);
  UpdateCosts(added);
  if (weights_.size() <= most_) return std::nullopt;
  return MergeCheapest(deviation);
}

void Clusters::Remove(std::span<const double> row, double weight) {
  const std::vector<double> point = Filled(row);
  std::vector<double> distances(weights_.size());
  kernels::SquaredDistances(centroids_, point, distances);
  const auto nearest =
      static_cast<std::size_t>(std::ranges::min_element(distances) - distances.begin());

  const double left = weights_[nearest] - weight;
  if (left >= weight / 2) {
    kernels::MoveTowards(point, -weight / left, centroids_[nearest]);
    weights_[nearest] = left;
    UpdateCosts(nearest);
  } else if (weights_.size() > 1) {
    Erase(nearest);
  }
}

void Clusters::Scale(double factor) {
  ScaleWeights(factor, weights_);
  ScaleSums(factor, costs_.values());
}

// The last takes the place that is free.
void Clusters::Erase(std::size_t cluster) {
  const std::size_t last = weights_.size() - 1;
  weights_[cluster] = weights_[last];
  if (cluster != last) std::ranges::copy(centroids_[last], centroids_[cluster].begin());
  for (std::size_t i = 0; i < last; ++i) costs_[i][cluster] = costs_[cluster][i] = costs_[last][i];
  weights_.pop_back();
  centroids_.Grow(last, centroids_.columns());
}

void Clusters::MergeDownTo(std::size_t count) {
  while (weights_.size() > count) MergeCheapest({});
}

Clusters::Merged Clusters::MergeCheapest(std::span<double> deviation) {
  const auto [gone, kept] = kernels::LeastBelowDiagonal(costs_.view().Rows(0, weights_.size()));
  const double share = weights_[gone] / (weights_[kept] + weights_[gone]);
  const double factor = std::sqrt(weights_[kept] * share);
  for (std::size_t j = 0; j < deviation.size(); ++j) {
    deviation[j] = factor * (centroids_[gone][j] - centroids_[kept][j]);
  }

  weights_[kept] += weights_[gone];
  std::ranges::transform(centroids_[kept], centroids_[gone], centroids_[kept].begin(),
                         [share](double own, double other) { return own + share * (other - own); });

  Erase(gone);
  UpdateCosts(kept);
  return {kept, gone};
}

}  // namespace efda
