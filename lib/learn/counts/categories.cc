#include <fmt/core.h>

#include "learn/counts/counts.h"
#include "learn/counts/outcomes.h"

namespace efda {
namespace {

class CategoryScorer final : public Scorer {
 public:
  explicit CategoryScorer(std::vector<Matrix> logs) : logs_(std::move(logs)) {}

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

 private:
  std::vector<Matrix> logs_;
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
    for (std::size_t j = 0; j < counts_.size(); ++j) {
      for (std::size_t row = 0; row < rows.size(); ++row) {
        const std::int32_t level = rows.levels[row][j];
        const std::int32_t k = labels.classes[row];
        if (level < 0 || k < 0) continue;
        counts_[j][static_cast<std::size_t>(level)][static_cast<std::size_t>(k)] +=
            labels.weight(row);
      }
    }
  }

  std::unique_ptr<Scorer> Fit(Effort /*effort*/) override {
    if (counts_.empty()) return nullptr;
    return std::make_unique<CategoryScorer>(LogProbabilities(counts_, estimator_));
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
  static std::string ArrayName(std::size_t column) { return fmt::format("categories/{}", column); }

  Estimator estimator_;
  std::vector<Matrix> counts_;  // For each feature: the weight of each level in each class.
};

}  // namespace

std::unique_ptr<Learner> MakeCategories(Estimator estimator) {
  return std::make_unique<Categories>(estimator);
}

}  // namespace efda
