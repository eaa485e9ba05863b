// Mixture discriminant analysis in one pass: each class is a mixture of Gaussian subclasses, which
// all share one covariance. It keeps the classes' exact moments, and clusters of each class's rows.
// A fit merges the clusters into subclasses, and takes the scatter between those out of the pooled
// scatter.
#include <array>
#include <numeric>

#include <fmt/core.h>

#include "base/error.h"
#include "learn/gaussian/clusters.h"
#include "learn/gaussian/lda.h"
#include "learn/gaussian/lda_scorer.h"
#include "learn/gaussian/mixture_scorer.h"
#include "learn/marginals.h"
#include "learn/milestones.h"
#include "learn/tuned.h"

namespace efda {
namespace {

constexpr std::size_t kUsualSubclasses = 6;

// Clusters have hard edges, and real subclasses overlap. So only a share of the scatter between the
// subclasses stays between them, and the rest widens each.
struct Variant {
  std::size_t subclasses;
  double apart;
};

constexpr auto kVariants = std::to_array<Variant>({{kUsualSubclasses, 0.8},
                                                   {kUsualSubclasses, 0.97},
                                                   {kUsualSubclasses, 0.5},
                                                   {3, 0.95},
                                                   {3, 0.7}});

// In standard deviations. It keeps squared distances within a double.
constexpr double kFarthestOffset = 1e100;

// A feature that had not varied by the last milestone has a unit of 0, and plays no part yet.
double InUnits(double offset, double unit) {
  return unit > 0 ? std::clamp(offset / unit, -kFarthestOffset, kFarthestOffset) : 0;
}

struct Subclasses {
  Moments moments{Scatter::kPooled};
  Indices counts;                  // For each class.
  std::vector<double> log_shares;  // Of each subclass, within its class.
};

class Mda final : public Tunable {
 public:
  explicit Mda(const Setup& setup)
      : recipe_(Lda::Recipe::ForTuned(setup)),
        subclasses_(setup.options.Count("subclasses", 1, Clusters::kMost)) {}

  [[nodiscard]] std::unique_ptr<Tunable> Clone() const override {
    return std::make_unique<Mda>(*this);
  }

  [[nodiscard]] std::size_t variants() const override {
    return is_textbook() ? 1 : kVariants.size();
  }
  void Select(std::size_t variant) override { variant_ = kVariants.at(variant); }

  // A cluster of one row is that row.
  [[nodiscard]] Traits traits() const override {
    return {.exact = false, .merges = false, .holds_rows = true};
  }

  [[nodiscard]] Cost CostAt(const Shape& shape) const override {
    const auto d = static_cast<double>(shape.numbers);
    const auto k = static_cast<double>(shape.classes);
    Cost cost =
        recipe_.CostAt(shape.numbers, shape.classes * subclasses_.value_or(kUsualSubclasses));
    cost.bytes += k * (5000 + 8 * (Clusters::kMost + 2) * d);
    cost.event_ns += 500 + 12 * d + 30 * k;
    cost.quick_fit_ns = cost.exact_fit_ns += k * (8000 + 150 * d);
    return cost;
  }

  void Grow(const Schema& schema, std::size_t classes) override {
    const std::size_t columns = schema.shape().numbers;
    moments_.Grow(classes, columns);
    clusters_.resize(classes);
    if (columns > units_.columns()) ChangeUnits();
  }

  void Learn(const Rows& rows, Labels labels) override {
    ForEachRun(rows, labels, rows_, NextMilestone, [this](const Rows& run, Labels run_labels) {
      moments_.Add(run.numbers, run_labels, run.may_have_gaps);
      UpdateClusters(run.numbers, run_labels,
                     [](Clusters& own, const auto& row, double weight) { own.Add(row, weight); });
      if (IsMilestone(rows_)) ChangeUnits();
    });
  }

  Cancellation Unlearn(const Rows& rows, Labels labels) override {
    UpdateClusters(rows.numbers, labels, &Clusters::Remove);
    return moments_.Remove(rows.numbers, labels);
  }

  void Scale(double factor) override {
    moments_.Scale(factor);
    for (Clusters& clusters : clusters_) clusters.Scale(factor);
  }

  void Regroup(const Places& classes) override {
    moments_.Regroup(classes);
    std::vector<Clusters> regrouped(CountOf(classes));
    for (std::size_t k = 0; k < classes.size(); ++k) {
      const Clusters& old = clusters_[k];
      for (std::size_t i = 0; classes[k] >= 0 && i < old.weights().size(); ++i) {
        regrouped[static_cast<std::size_t>(classes[k])].Add(old.centroids()[i], old.weights()[i]);
      }
    }
    clusters_ = std::move(regrouped);
  }

  std::unique_ptr<Scorer> Fit(Effort /*effort*/) override {
    Subclasses subclasses = Split();
    std::unique_ptr<Scorer> inner = MakeLdaScorer(recipe_.Fit(subclasses.moments));
    if (!inner) return nullptr;
    return MakeMixtureScorer(std::move(inner), std::move(subclasses.counts),
                             std::move(subclasses.log_shares));
  }

  void AddMarginals(Marginals& marginals) const override {
    if (moments_.columns() == 0) return;
    const Subclasses subclasses = Split();
    const Discriminants fit = recipe_.Fit(subclasses.moments);
    marginals.direction_shares = fit.Project().shares;
    const Matrix covariance = InOwnUnits(fit.metric->covariance, *fit.metric);
    for (std::size_t k = 0, row = 0; k < moments_.classes(); ++k) {
      for (std::size_t i = 0; i < subclasses.counts[k]; ++i) {
        AddNormals(subclasses.moments, row++, covariance, SamePlaces(moments_.columns()), k,
                   marginals);
      }
    }
  }

  void Describe(const Schema& schema, std::span<const double> log_priors,
                Tables& tables) const override {
    if (moments_.columns() == 0) return;
    const Subclasses subclasses = Split();
    std::vector<std::string> names;
    std::vector<double> log_weights = subclasses.log_shares;
    for (std::size_t k = 0; k < log_priors.size(); ++k) {
      for (std::size_t i = 1; i <= subclasses.counts[k]; ++i) {
        log_weights[names.size()] += log_priors[k];
        names.push_back(fmt::format("{} {}", schema.classes().texts()[k], i));
      }
    }

    const std::vector<std::string> features = schema.NumberNames();
    DescribeMoments(moments_, {schema.classes().texts(), features}, tables);
    tables.push_back({"subclass_weights",
                      {},
                      names,
                      {"weight"},
                      Transposed(RowOf(subclasses.moments.weights()))});
    tables.push_back({"subclass_means", {}, names, features, subclasses.moments.means()});
    DescribeDiscriminants(recipe_.Fit(subclasses.moments), {names, features}, log_weights, tables);
  }

  void Save(Arrays& arrays) const override {
    Indices counts{rows_};
    for (std::size_t k = 0; k < clusters_.size(); ++k) {
      counts.push_back(clusters_[k].weights().size());
      arrays.Put(fmt::format("mda/centroids/{}", k), clusters_[k].centroids());
      arrays.Put(fmt::format("mda/cluster_weights/{}", k), RowOf(clusters_[k].weights()));
    }
    arrays.PutCounts("mda/counts", counts);
    arrays.Put("mda/units", units_);
    moments_.Save("mda/", arrays);
  }

  void Load(const Schema& schema, std::size_t classes, Arrays& arrays) override {
    Grow(schema, classes);
    Indices most(classes + 1, Clusters::kMost);
    most[0] = kMostRows;
    const Indices counts = arrays.TakeCounts("mda/counts", most);
    rows_ = counts[0];

    for (std::size_t k = 0; k < classes; ++k) {
      const Matrix weights =
          arrays.TakeNonNegative(fmt::format("mda/cluster_weights/{}", k), 1, counts[k + 1]);
      if (weights.columns() == 0 || std::ranges::min(weights[0]) == 0) {
        throw Error(Cause::kInvalid, "a class has no clusters, or an empty one");
      }
      clusters_[k] = {
          arrays.Take(fmt::format("mda/centroids/{}", k), counts[k + 1], units_.columns()),
          {weights[0].begin(), weights[0].end()}};
    }
    units_ = arrays.Take("mda/units", 2, units_.columns());
    moments_.Load("mda/", arrays);
  }

  [[nodiscard]] std::size_t bytes() const override {
    return HeapBytes(moments_, clusters_, units_);
  }

 private:
  [[nodiscard]] bool is_textbook() const {
    return recipe_.estimator == Estimator::kMaximumLikelihood;
  }
  [[nodiscard]] double apart() const { return is_textbook() ? 1 - 1e-9 : variant_.apart; }

  template <typename Update>
  void UpdateClusters(ConstView rows, Labels labels, Update update) {
    std::vector<double> standard(rows.columns);
    for (std::size_t row = 0; row < rows.rows; ++row) {
      if (labels.classes[row] < 0) continue;
      for (std::size_t j = 0; j < standard.size(); ++j) {
        standard[j] = InUnits(rows[row][j] - units_[0][j], units_[1][j]);
      }
      Clusters& clusters = clusters_[static_cast<std::size_t>(labels.classes[row])];
      std::invoke(update, clusters, standard, labels.weight(row));
    }
  }

  // Clusters are kept in units of the deviation within classes, as it was at the last milestone.
  void ChangeUnits() {
    const std::vector<ColumnSummary> columns = moments_.Summaries();
    Matrix units(2, columns.size());
    for (std::size_t j = 0; j < columns.size(); ++j) {
      units[0][j] = columns[j].mean;
      units[1][j] = columns[j].total > 1e-280 ? std::sqrt(WithinVariance(columns[j])) : 0;
    }

    for (std::size_t k = 0; k < clusters_.size(); ++k) {
      const Clusters& old = clusters_[k];
      Matrix centroids(old.weights().size(), columns.size());
      for (std::size_t j = 0; j < columns.size(); ++j) {
        // A feature that has played no part starts with every centroid at the class's mean.
        const bool had_part = j < units_.columns() && units_[1][j] > 0;
        if (!had_part && moments_.observed(k, j) == 0) continue;
        const double shift = (had_part ? units_[0][j] : moments_.means()[k][j]) - units[0][j];

        for (std::size_t i = 0; i < centroids.rows(); ++i) {
          const double offset = had_part ? old.centroids()[i][j] * units_[1][j] : 0;
          centroids[i][j] = InUnits(shift + offset, units[1][j]);
        }
      }
      clusters_[k] = {std::move(centroids), old.weights()};
    }
    units_ = std::move(units);
  }

  // Unless their number is given, a class gets a subclass for every `features` rows, up to the
  // usual.
  [[nodiscard]] std::size_t CountFor(double weight, double features) const {
    const double affordable =
        std::min(1 + weight / std::max(features, 8.0), static_cast<double>(variant_.subclasses));
    return subclasses_.value_or(static_cast<std::size_t>(affordable));
  }

  [[nodiscard]] Subclasses Split() const {
    const std::vector<ColumnSummary> columns = moments_.Summaries();
    const auto features = static_cast<double>(std::ranges::count_if(
        columns, [](const ColumnSummary& column) { return column.total > 0; }));

    Subclasses result;
    Matrix between(columns.size(), columns.size());
    for (std::size_t k = 0; k < clusters_.size(); ++k) {
      Clusters merged = clusters_[k];
      merged.MergeDownTo(CountFor(moments_.weights()[k], features));
      AddSubclasses(k, merged, columns, result, between);
    }

    // A feature that is missing at times has less scatter for that.
    const double total = kernels::AbsoluteSum(moments_.weights());
    Matrix scatter = moments_.scatter();
    for (std::size_t i = 0; i < columns.size(); ++i) {
      for (std::size_t j = 0; j <= i && columns[i].weight > 0; ++j) {
        if (columns[j].weight == 0) continue;
        const double whole =
            scatter[i][j] * total / std::sqrt(columns[i].weight * columns[j].weight);
        scatter[i][j] = whole - between[i][j];
        if (i == j) scatter[i][j] = std::max(scatter[i][j], (1 - apart()) * whole);
      }
    }
    result.moments.SetScatter(std::move(scatter));
    return result;
  }

  // The subclasses lie around the class's exact mean as the clusters lie around theirs.
  void AddSubclasses(std::size_t k, const Clusters& clusters,
                     std::span<const ColumnSummary> columns, Subclasses& result,
                     Matrix& between) const {
    const std::vector<double> mean = clusters.Mean();
    const std::vector<double>& weights = clusters.weights();
    Matrix means = clusters.centroids();
    Matrix deviations = means;
    std::vector<std::int32_t> labels;

    for (std::size_t i = 0; i < weights.size(); ++i) {
      for (std::size_t j = 0; j < columns.size(); ++j) {
        const double deviation =
            columns[j].within > 0 ? (means[i][j] - mean[j]) * units_[1][j] * std::sqrt(apart()) : 0;
        means[i][j] =
            deviation + (moments_.observed(k, j) > 0 ? moments_.means()[k][j] : columns[j].mean);
        deviations[i][j] = deviation * std::sqrt(weights[i]);
      }
      labels.push_back(static_cast<std::int32_t>(result.log_shares.size()));
      result.log_shares.push_back(std::log(weights[i] / kernels::AbsoluteSum(weights)));
    }

    kernels::AddGram(deviations, between.view());
    result.counts.push_back(weights.size());
    result.moments.Grow(result.log_shares.size(), columns.size());
    result.moments.Add(means, {labels, weights}, /*may_have_gaps=*/false);
  }

  Lda::Recipe recipe_;
  std::optional<std::size_t> subclasses_;
  Variant variant_ = kVariants[0];
  Moments moments_{Scatter::kPooled};
  std::vector<Clusters> clusters_;
  Matrix units_{2, 0};  // Each feature's centre, and its unit.
  std::size_t rows_ = 0;
};

}  // namespace

void MakeMda(const Setup& setup, Learners& learners) {
  learners.push_back(Tuned(std::make_unique<Mda>(setup), setup.estimator));
}

}  // namespace efda
