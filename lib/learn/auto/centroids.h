// A fine mixture: each class is many clusters, and each cluster a heavy-tailed kernel. Distances
// are measured by the scatter within classes, and most of all by that within clusters. Its opinions
// run from broad kernels to narrow ones.
#pragma once

#include <vector>

#include "learn/auto/expert.h"
#include "learn/auto/neighbours.h"
#include "learn/gaussian/clusters.h"

namespace efda {

class Centroids final : public Expert {
 public:
  static constexpr std::size_t kOpinions = 3;

  static double EventNs(std::size_t columns, std::size_t classes);

  // For so many standard columns, and about so many classes.
  Centroids(std::size_t columns, std::size_t classes);

  void Grow(const Schema& schema, std::size_t classes) override;
  void Score(const Seen& row, std::span<const double> log_priors,
             View<double> scores) const override;
  void Learn(const Seen& rows, Labels labels) override;
  void Unlearn(const Seen& row, std::size_t k, double weight) override;
  void Scale(double factor) override;
  void Regroup(const Places& classes) override;
  void Save(Arrays& arrays) const override;
  void Load(Arrays& arrays) override;

 private:
  std::optional<Clusters::Merged> Add(std::span<const double> row, std::size_t k, double weight);
  [[nodiscard]] Matrix ScatterWithinClasses() const;
  [[nodiscard]] Matrix Covariance() const;

  // These make `neighbours_` and `shares_` follow the clusters.
  void MirrorAll(Matrix whitener);
  void Mirror(std::size_t k, std::size_t cluster);
  void MirrorShares(std::size_t k);

  std::size_t columns_;
  std::size_t most_;  // Clusters a class.
  std::vector<Clusters> clusters_;
  Matrix hidden_;           // The scatter within the clusters.
  double mean_weight_ = 0;  // Of a recent row.
  std::size_t rows_ = 0;
  std::size_t rows_at_whitening_ = 0;

  Neighbours neighbours_;
  Grid<float> shares_;  // Classes x most_: each cluster's, within its class.
};

}  // namespace efda
