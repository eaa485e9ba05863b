// One class's rows as a few weighted centroids. Each row becomes a centroid, and when there are too
// many, the pair whose merging adds the least scatter is merged (Ward's criterion).
#pragma once

#include <span>
#include <vector>

#include "numeric/matrix.h"

namespace efda {

class Clusters {
 public:
  static constexpr std::size_t kMost = 24;

  Clusters() = default;
  Clusters(Matrix centroids, std::vector<double> weights);

  [[nodiscard]] const Matrix& centroids() const { return centroids_; }
  [[nodiscard]] const std::vector<double>& weights() const { return weights_; }

  // The weighted mean of the centroids.
  [[nodiscard]] std::vector<double> Mean() const;

  // A missing value takes the mean.
  void Add(std::span<const double> row, double weight);

  // Takes a row out of the nearest centroid, unless that would leave none.
  void Remove(std::span<const double> row, double weight);

  void Scale(double factor);
  void MergeDownTo(std::size_t count);

 private:
  [[nodiscard]] std::vector<double> Filled(std::span<const double> row) const;
  void UpdateCosts(std::size_t cluster);
  void Erase(std::size_t cluster);

  Matrix centroids_;
  std::vector<double> weights_;
  Matrix costs_{kMost + 1, kMost + 1};  // Of merging each pair.
};

}  // namespace efda
