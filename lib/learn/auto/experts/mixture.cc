// Mixture discriminant analysis with many small clusters a class, each a heavy-tailed kernel. While
// a class has few events each is a cluster, so this starts as a nearest-neighbour rule.
#include <cmath>

#include "learn/auto/expert.h"
#include "learn/auto/kernel_density.h"

namespace efda {
namespace {

// So many events' distances from every cluster fit the cache.
constexpr std::size_t kStrip = 16;

// Distances are measured by the covariance within classes, with this share of its correlations.
constexpr double kCorrelationShare = 0.8;

double ClustersFor(double classes) { return std::floor(std::clamp(2560 / classes, 4.0, 128.0)); }

// The nearest of the points to each event.
Places Nearest(const Grid<float>& distances) {
  std::vector<float> least(distances.columns(), HUGE_VALF);
  Places nearest(distances.columns());
  for (std::int32_t point = 0; std::cmp_less(point, distances.rows()); ++point) {
    const float* own = distances[static_cast<std::size_t>(point)].data();
    for (std::size_t event = 0; event < least.size(); ++event) {
      nearest[event] +=
          static_cast<std::int32_t>(own[event] < least[event]) * (point - nearest[event]);
      least[event] = std::min(least[event], own[event]);
    }
  }
  return nearest;
}

class Mixture final : public Expert {
 public:
  explicit Mixture(const Material& material)
      : most_(static_cast<std::size_t>(
            ClustersFor(static_cast<double>(material.training.classes())))),
        points_(material.columns.rows),
        counts_(material.training.classes()),
        totals_(counts_.size()) {
    const Training& training = material.training;
    const ClassSummary summary = training.Summarise(material.columns);
    whitener_ = Whitener(
        CovarianceOf(training.Scatter(material.columns, summary), summary, kCorrelationShare));

    const Grid<float> whitened = whitener_.Apply(material.columns);
    for (std::size_t k = 0; k < training.classes(); ++k) {
      Cluster(training.Of(k, whitened), training.WeightsOf(k).first(training.count(k)), k);
    }
  }

  // An event is a cluster of its own while there is room. One that is taken back leaves the nearest
  // cluster of its class.
  void Add(const Inputs& inputs, Labels labels, std::size_t classes) override {
    counts_.resize(classes);
    totals_.resize(classes);
    const Grid<float> whitened = whitener_.Apply(inputs.columns);

    for (std::size_t event = 0; event < labels.classes.size(); ++event) {
      const auto k = static_cast<std::size_t>(labels.classes[event]);
      const auto weight = static_cast<float>(labels.weights[event]);
      if (weight > 0 && static_cast<double>(counts_[k]) < 1.5 * static_cast<double>(most_))
        Append(whitened, event, k, weight);
      if (weight > 0 || counts_[k] == 0) continue;

      const Grid<float> distances = points_.Distances(
          0, points_.size(), whitened.view().Columns(event / kGroup * kGroup, kGroup));
      float& own = weights_[std::ranges::min(Iota(points_.size()), {}, [&](std::size_t point) {
        return std::pair(points_.classes()[point] != labels.classes[event],
                         distances[point][event % kGroup]);
      })];
      totals_[k] -= std::min(own, -weight);
      own -= std::min(own, -weight);
    }
  }

  void Score(const Inputs& inputs, std::span<const float> log_priors, Block scores) const override {
    const Grid<float> whitened = whitener_.Apply(inputs.columns);
    Grid<float> distances;
    for (std::size_t first = 0; first < scores.columns; first += kStrip) {
      const std::size_t count = std::min(kStrip, scores.columns - first);
      distances = points_.Distances(0, points_.size(), whitened.view().Columns(first, count),
                                    std::move(distances));
      points_.Sum(0, distances, weights_, /*blur=*/0.1F, scores.Columns(first, count));
    }

    kernels::Log(scores);
    for (std::size_t row = 0; row < scores.rows; ++row) {
      const std::size_t k = row % totals_.size();
      for (const float bias = log_priors[k] - std::log(std::max(totals_[k], 1e-4F));
           float& score : scores[row])
        score += bias;
    }
  }

  [[nodiscard]] std::size_t bytes() const override {
    return HeapBytes(whitener_, points_, weights_, counts_, totals_);
  }

 private:
  // One step of Lloyd's algorithm, from events spread evenly.
  void Cluster(ConstBlock events, std::span<const float> weights, std::size_t k) {
    if (weights.size() <= most_) {
      for (std::size_t event = 0; event < weights.size(); ++event)
        Append(events, event, k, weights[event]);
      return;
    }

    KernelDensity seeds(events.rows - 1);
    for (std::size_t i = 0; i < most_; ++i) seeds.Append(events, i * weights.size() / most_, 0);
    Places nearest;
    for (std::size_t first = 0; first < events.columns; first += 64) {
      const Places some = Nearest(seeds.Distances(
          0, most_, events.Columns(first, std::min<std::size_t>(64, events.columns - first))));
      nearest.insert(nearest.end(), some.begin(), some.end());
    }

    // The last row has the clusters' weights.
    Grid<float> centres(events.rows, most_);
    for (std::size_t event = 0; event < weights.size(); ++event) {
      const auto cluster = static_cast<std::size_t>(nearest[event]);
      const float share = weights[event] / (centres[events.rows - 1][cluster] += weights[event]);
      for (std::size_t j = 0; j + 1 < events.rows; ++j)
        centres[j][cluster] += share * (events[j][event] - centres[j][cluster]);
    }
    for (std::size_t i = 0; const float weight : centres[events.rows - 1]) {
      if (weight > 0) Append(centres, i, k, weight);
      ++i;
    }
  }

  void Append(ConstBlock whitened, std::size_t event, std::size_t k, float weight) {
    points_.Append(whitened, event, static_cast<std::int32_t>(k));
    weights_.push_back(weight);
    totals_[k] += weight;
    ++counts_[k];
  }

  std::size_t most_;  // Clusters a class, in a fit.
  Whitener whitener_;
  KernelDensity points_;
  std::vector<float> weights_;
  Indices counts_;             // Of each class's clusters.
  std::vector<float> totals_;  // Of their weights.
};

}  // namespace

std::unique_ptr<Expert> MakeMixture(const Material& material) {
  return std::make_unique<Mixture>(material);
}

ExpertCost MixtureCost(const Size& size) {
  const double d = size.columns;
  const double clusters = std::min(ClustersFor(size.classes), 1.5 * size.rows / size.classes);
  return {30 * size.classes + 0.04 * d * d + size.classes * clusters * (0.5 + 0.04 * d),
          size.rows * (clusters + 2 * d) * (0.5 + 0.04 * d) + 0.15 * d * d * d};
}

}  // namespace efda
