// One class's rows as a few weighted centroids. Each row becomes a centroid, and when there are too
// many, the pair whose merging adds the least scatter is merged (Ward's criterion).
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "numeric/heap_bytes.h"
#include "numeric/matrix.h"

namespace efda {

class Clusters {
 public:
  static constexpr std::size_t kMost = 24;

  // The two places that a merge has changed. The last centroid has moved to `gone`.
  struct Merged {
    std::size_t kept;
    std::size_t gone;
  };

  Clusters() = default;
  Clusters(Matrix centroids, std::vector<double> weights, std::size_t most = kMost);

  [[nodiscard]] const Matrix& centroids() const { return centroids_; }
  [[nodiscard]] const std::vector<double>& weights() const { return weights_; }

  // The weighted mean of the centroids.
  [[nodiscard]] std::vector<double> Mean() const;

  // A missing value takes the mean. If that makes a merge, it writes to `deviation`, unless that is
  // empty, the z for which z z' is the scatter that the merge hides.
  std::optional<Merged> Add(std::span<const double> row, double weight,
                            std::span<double> deviation = {});

  // Takes a row out of the nearest centroid, unless that would leave none.
  void Remove(std::span<const double> row, double weight);

  void Scale(double factor);
  void MergeDownTo(std::size_t count);

  [[nodiscard]] std::size_t bytes() const { return HeapBytes(centroids_, weights_, costs_); }

 private:
  [[nodiscard]] std::vector<double> Filled(std::span<const double> row) const;
  void UpdateCosts(std::size_t cluster);
  void Erase(std::size_t cluster);
  Merged MergeCheapest(std::span<double> deviation);

  std::size_t most_ = kMost;
  Matrix centroids_;
  std::vector<double> weights_;
  Matrix costs_{most_ + 1, most_ + 1};  // Of merging each pair.
};

}  // namespace efda
