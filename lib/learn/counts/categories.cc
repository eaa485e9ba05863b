#include <cmath>

#include <fmt/core.h>

#include "learn/counts/counts.h"
#include "learn/counts/outcomes.h"

namespace efda {
namespace {

class CategoryScorer final : public Scorer {
 public:
  CategoryScorer(std::span<const Matrix> counts, Estimator estimator)
      : logs_(LogProbabilities(counts, estimator)),
        weights_(counts.size(), counts[0].columns()),
        entropies_(counts.size(), counts[0].columns(), NAN) {
    for (std::size_t j = 0; j < counts.size(); ++j) {
      for (std::size_t level = 0; level < counts[j].rows(); ++level) {
        kernels::AddScaled(1, counts[j][level], weights_[j]);
      }
    }
  }

  void AddLogDensities(const Rows& rows, View<double> scores) const override {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const std::span<double> score = scores[row];
      for (std::size_t j = 0; j < logs_.size(); ++j) {
        const auto level = static_cast<std::size_t>(rows.levels[row][j]);  // None is huge.
        if (level >= logs_[j].rows()) continue;
        std::ranges::transform(score, logs_[j][level], score.begin(), std::plus());
      }
    }
  }

  bool Explain(const Rows& row, Contest contest, Evidence& evidence) const override {
    for (std::size_t j = 0; j < logs_.size(); ++j) {
      const auto level = static_cast<std::size_t>(row.levels[0][j]);
      if (level >= logs_[j].rows()) continue;

      const std::span<const double> logs = logs_[j][level];
      evidence.of_levels[j] += logs[contest.winner] - logs[contest.rival];
      for (const std::size_t k : {contest.winner, contest.rival}) {
        evidence.variance += std::expm1(-logs[k]) / (weights_[j][k] + 1);
      }
    }
    return true;
  }

  // Twice a level's surprise, whose mean is twice the entropy. A level that the class has never had
  // is somewhat more surprising than one that it has had once.
  [[nodiscard]] Deviance Deviate(const Rows& row, std::size_t k) const override {
    Deviance deviance;
    for (std::size_t j = 0; j < logs_.size(); ++j) {
      if (row.levels[0][j] == kNone || weights_[j][k] == 0) continue;
      const auto level = static_cast<std::size_t>(row.levels[0][j]);
      const double most = std::log(weights_[j][k] + 1) + 2;
      const double surprise = level < logs_[j].rows() ? std::min(-logs_[j][level][k], most) : most;
      deviance += {2 * surprise, 2 * Entropy(j, k)};
    }
    return deviance;
  }

 private:
  [[nodiscard]] double Entropy(std::size_t j, std::size_t k) const {
    double& entropy = entropies_[j][k];
    if (!std::isnan(entropy)) return entropy;
    entropy = 0;
    for (std::size_t level = 0; level < logs_[j].rows(); ++level) {
      entropy -= std::exp(logs_[j][level][k]) * logs_[j][level][k];
    }
    return entropy;
  }

  std::vector<Matrix> logs_;
  Matrix weights_;            // Features x classes: of the rows that have a level.
  mutable Matrix entropies_;  // Likewise; NaN until it is needed.
};

class Categories final : public Learner {
 public:
  explicit Categories(Estimator estimator) : estimator_(estimator) {}

  [[nodiscard]] Cost CostAt(const Shape& shape) const override {
    const auto cells = static_cast<double>(shape.levels * shape.classes);
    return {.bytes = 16 * cells,
            .event_ns = static_cast<double>(shape.categoricals * (40 + shape.classes)) / 2,
            .quick_fit_ns = 20 * cells,
            .exact_fit_ns = 20 * cells};
  }

  void Grow(const Schema& schema, std::size_t classes) override {
    counts_.resize(schema.shape().categoricals);
    for (std::size_t j = 0; j < counts_.size(); ++j) {
      counts_[j].Grow(schema.levels(j).size(), classes);
    }
  }

  void Learn(const Rows& rows, Labels labels) override {
    ForEachCount(rows, labels, [](double& count, double weight) { count += weight; });
  }

  Erosion Unlearn(const Rows& rows, Labels labels) override {
    Erosion erosion;
    ForEachCount(rows, labels, [&](double& count, double weight) {
      // Whole counts subtract without rounding, however little is left.
      const bool are_whole = count == std::floor(count) && weight == std::floor(weight);
      Erosion harmless;
      Deduct(weight, count, are_whole && count < 1e15 ? harmless : erosion);
    });
    return erosion;
  }

  void Scale(double factor) override {
    for (Matrix& counts : counts_) ScaleWeights(factor, counts.values());
  }

  void Regroup(const Places& classes) override {
    for (Matrix& counts : counts_) counts = RegroupColumns(counts, classes);
  }

  void Merge(const Learner& other, const Alignment& alignment) override {
    const auto* same = dynamic_cast<const Categories*>(&other);
    for (std::size_t j = 0; same != nullptr && j < same->counts_.size(); ++j) {
      AddAt(same->counts_[j], alignment.levels[j], alignment.classes,
            counts_[static_cast<std::size_t>(alignment.categoricals[j])].view());
    }
  }

  std::unique_ptr<Scorer> Fit(Effort /*effort*/) override {
    if (counts_.empty()) return nullptr;
    return std::make_unique<CategoryScorer>(counts_, estimator_);
  }

  void Describe(const Schema& schema, std::span<const double> /*log_priors*/,
                Tables& tables) const override {
    const std::vector<std::string>& classes = schema.classes().texts();
    const std::vector<Matrix> logs = LogProbabilities(counts_, estimator_);

    for (const Feature& feature : schema.features()) {
      if (!feature.categorical()) continue;
      const std::vector<std::string>& levels = schema.levels(feature.column).texts();
      DescribeOutcomes({{}, feature.name, classes, levels}, counts_[feature.column],
                       logs[feature.column], tables);
    }
  }

  void Save(Arrays& arrays) const override {
    for (std::size_t j = 0; j < counts_.size(); ++j) arrays.Put(ArrayName(j), counts_[j]);
  }

  void Load(const Schema& schema, std::size_t classes, Arrays& arrays) override {
    Grow(schema, classes);
    for (std::size_t j = 0; j < counts_.size(); ++j) {
      counts_[j] = arrays.TakeNonNegative(ArrayName(j), counts_[j].rows(), counts_[j].columns());
    }
  }

 private:
  // Calls `visit(count, weight)` for each labelled row's count in each feature.
  template <typename Visit>
  void ForEachCount(const Rows& rows, Labels labels, Visit visit) {
    for (std::size_t j = 0; j < counts_.size(); ++j) {
      for (std::size_t row = 0; row < rows.size(); ++row) {
        const std::int32_t level = rows.levels[row][j];
        const std::int32_t k = labels.classes[row];
        if (level < 0 || k < 0) continue;
        visit(counts_[j][static_cast<std::size_t>(level)][static_cast<std::size_t>(k)],
              labels.weight(row));
      }
    }
  }

  static std::string ArrayName(std::size_t column) { return fmt::format("categories/{}", column); }

  Estimator estimator_;
  std::vector<Matrix> counts_;  // For each feature: the weight of each level in each class.
};

}  // namespace

std::unique_ptr<Learner> MakeCategories(Estimator estimator) {
  return std::make_unique<Categories>(estimator);
}

}  // namespace efda
