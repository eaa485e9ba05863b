#include "learn/auto/centroids.h"

#include <cmath>
#include <tuple>

#include <fmt/core.h>

#include "learn/auto/combiner.h"
#include "learn/auto/stored.h"
#include "learn/milestones.h"

namespace efda {
namespace {

constexpr std::size_t kMostClusters = 64;

// In rows, between two estimates of the covariance.
constexpr std::size_t kLongestInterval = 2048;

// In variances, for each column.
constexpr double kSoftness = 0.3;

// The covariance is that within clusters, plus this share of that within classes.
constexpr double kClassShare = 0.2;
constexpr double kCorrelationShare = 0.7;

std::size_t ClustersFor(std::size_t classes) { return classes <= 48 ? kMostClusters : 16; }

}  // namespace

double Centroids::EventNs(std::size_t columns, std::size_t classes) {
  const auto d = static_cast<double>(columns);
  const auto points = static_cast<double>(classes * ClustersFor(classes));
  return 1000 + 30 * d + 0.4 * d * d + points * (0.5 + 0.04 * d + 0.1 * d * d / kLongestInterval);
}

Centroids::Centroids(std::size_t columns, std::size_t classes)
    : columns_(columns), most_(ClustersFor(classes)), hidden_(columns, columns) {
  MirrorAll(WhitenerOf(hidden_));
}

void Centroids::Grow(const Schema& /*schema*/, std::size_t classes) {
  if (classes == clusters_.size()) return;
  clusters_.resize(classes, Clusters(Matrix(0, columns_), {}, most_));
  MirrorAll(neighbours_.whitener());
}

void Centroids::Mirror(std::size_t k, std::size_t cluster) {
  const Matrix& centroids = clusters_[k].centroids();
  if (cluster < centroids.rows()) neighbours_.Put(k * most_ + cluster, centroids[cluster]);
}

void Centroids::MirrorShares(std::size_t k) {
  const std::vector<double>& weights = clusters_[k].weights();
  const double factor = 1 / kernels::AbsoluteSum(weights);
  for (std::size_t i = 0; i < weights.size(); ++i) {
    shares_[k][i] = static_cast<float>(std::max(weights[i] * factor, 1e-12));
  }
}

void Centroids::MirrorAll(Matrix whitener) {
  neighbours_ = Neighbours(std::move(whitener), clusters_.size() * most_);
  shares_ = Grid<float>(clusters_.size(), most_);
  for (std::size_t k = 0; k < clusters_.size(); ++k) {
    for (std::size_t i = 0; i < clusters_[k].weights().size(); ++i) Mirror(k, i);
    MirrorShares(k);
  }
}

// In more columns distances are more alike, so the kernels start narrower.
void Centroids::Score(const Seen& row, std::span<const double> log_priors,
                      View<double> scores) const {
  const std::span<float> closeness = neighbours_.Closeness(row.standard[0], kSoftness);
  for (std::size_t power = 4; power * power <= columns_ + 2; power *= 2)
    kernels::Sharpen(closeness);

  for (std::size_t opinion = 0; opinion < kOpinions; ++opinion) {
    kernels::Sharpen(closeness);
    kernels::RowDots(shares_.view(), closeness, scores[opinion]);
  }

  for (double& density : ValuesOf(scores)) density += 1e-30;
  kernels::RoughLog(ValuesOf(scores));
  for (std::size_t opinion = 0; opinion < kOpinions; ++opinion) {
    kernels::AddScaled(1, log_priors, scores[opinion]);
  }
}

std::optional<Clusters::Merged> Centroids::Add(std::span<const double> row, std::size_t k,
                                               double weight) {
  thread_local std::vector<double> deviation;
  deviation.resize(columns_);
  mean_weight_ +=
      (weight - mean_weight_) / static_cast<double>(std::min<std::size_t>(++rows_, 256));

  const std::optional<Clusters::Merged> merged = clusters_[k].Add(row, weight, deviation);
  if (merged) kernels::AddOuter(1, deviation, hidden_.view());
  return merged;
}

Matrix Centroids::ScatterWithinClasses() const {
  Matrix scatter = hidden_;
  for (const Clusters& clusters : clusters_) {
    const std::vector<double> mean = clusters.Mean();
    Matrix deviations = clusters.centroids();
    for (std::size_t i = 0; i < deviations.rows(); ++i) {
      const double root = std::sqrt(clusters.weights()[i]);
      for (std::size_t j = 0; j < columns_; ++j) {
        deviations[i][j] = root * (deviations[i][j] - mean[j]);
      }
    }
    kernels::AddGram(deviations, scatter.view());
  }
  return scatter;
}

// Each part is steadied by a few rows that are not there.
Matrix Centroids::Covariance() const {
  double total = 0;
  double count = 0;
  for (const Clusters& clusters : clusters_) {
    total += kernels::AbsoluteSum(clusters.weights());
    count += static_cast<double>(clusters.weights().size());
  }
  const double of_classes = kClassShare / (total + 5 * mean_weight_);
  const double of_clusters = 1 / (std::max(total - count * mean_weight_, 0.0) + 20 * mean_weight_);

  Matrix covariance = ScatterWithinClasses();
  for (std::size_t i = 0; i < columns_; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      const double scatter =
          i == j ? covariance[i][j] + mean_weight_ : kCorrelationShare * covariance[i][j];
      covariance[i][j] = of_clusters * hidden_[i][j] + of_classes * scatter;
    }
  }
  return covariance;
}

void Centroids::Learn(const Seen& rows, Labels labels) {
  for (std::size_t row = 0; row < rows.standard.rows; ++row) {
    const auto k = static_cast<std::size_t>(labels.classes[row]);
    const auto merged = Add(rows.standard[row], k, labels.weight(row));
    if (rows.standard.rows > 1) continue;

    Mirror(k, merged ? merged->kept : clusters_[k].weights().size() - 1);
    if (merged) Mirror(k, merged->gone);
    MirrorShares(k);
  }

  const std::size_t interval = std::min(rows_at_whitening_ / 2, kLongestInterval);
  if (rows.standard.rows > 1 || rows_ - rows_at_whitening_ > interval) {
    rows_at_whitening_ = rows_;
    MirrorAll(WhitenerOf(Covariance()));
  }
}

void Centroids::Unlearn(const Seen& row, std::size_t k, double weight) {
  if (clusters_[k].weights().empty()) return;
  clusters_[k].Remove(row.standard[0], weight);

  for (std::size_t i = 0; i < most_; ++i) {
    neighbours_.Remove(k * most_ + i);
    shares_[k][i] = 0;
    Mirror(k, i);
  }
  MirrorShares(k);
}

// The clusters are made anew, so that their costs are to the last bit those that loading gives.
void Centroids::Scale(double factor) {
  ScaleSums(factor, hidden_.values());
  for (std::size_t k = 0; k < clusters_.size(); ++k) {
    std::vector<double> weights = clusters_[k].weights();
    ScaleWeights(factor, weights);
    clusters_[k] = Clusters(clusters_[k].centroids(), std::move(weights), most_);
    MirrorShares(k);
  }
}

void Centroids::Regroup(const Places& classes) {
  std::vector<Clusters> regrouped(CountOf(classes), Clusters(Matrix(0, columns_), {}, most_));
  for (std::size_t k = 0; k < clusters_.size(); ++k) {
    const std::vector<double>& weights = clusters_[k].weights();
    for (std::size_t i = 0; classes[k] >= 0 && i < weights.size(); ++i) {
      regrouped[static_cast<std::size_t>(classes[k])].Add(clusters_[k].centroids()[i], weights[i]);
    }
  }
  clusters_ = std::move(regrouped);
  MirrorAll(neighbours_.whitener());
}

void Centroids::Save(Arrays& arrays) const {
  for (std::size_t k = 0; k < clusters_.size(); ++k) {
    PutRows(fmt::format("centroids/{}", k), clusters_[k].centroids(), arrays);
    arrays.Put(fmt::format("weights/{}", k), RowOf(clusters_[k].weights()));
  }
  arrays.Put("hidden", hidden_);
  arrays.Put("whitener", neighbours_.whitener());
  arrays.Put("mean_weight", Matrix(1, 1, mean_weight_));
  arrays.PutCounts("counts", {most_, rows_, rows_at_whitening_});
}

void Centroids::Load(Arrays& arrays) {
  const Indices counts = arrays.TakeCounts("counts", {kMostClusters, kMostRows, kMostRows});
  std::tie(most_, rows_, rows_at_whitening_) = std::tuple(counts[0], counts[1], counts[2]);
  Require(most_ > 1);

  for (std::size_t k = 0; k < clusters_.size(); ++k) {
    Matrix centroids = TakeRows(fmt::format("centroids/{}", k), most_, columns_, arrays);
    std::vector<double> weights =
        TakeWeights(fmt::format("weights/{}", k), centroids.rows(), arrays);
    Require(std::ranges::count(weights, 0) == 0);
    clusters_[k] = Clusters(std::move(centroids), std::move(weights), most_);
  }
  hidden_ = arrays.Take("hidden", columns_, columns_);
  mean_weight_ = TakeWeights("mean_weight", 1, arrays)[0];
  MirrorAll(arrays.Take("whitener", columns_, columns_));
}

}  // namespace efda
