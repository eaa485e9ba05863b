#include "learn/categories.h"

#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "family/family.h"

namespace efda {
namespace {

// The margins of one feature's counts, which are levels x classes.
struct Margins {
  explicit Margins(const Matrix& counts) : classes(counts.columns()) {
    for (std::size_t level = 0; level < counts.rows(); ++level) {
      kernels::AddScaled(1, counts[level], classes);
      shares.push_back(std::reduce(counts[level].begin(), counts[level].end()));
    }
    const double total = std::reduce(classes.begin(), classes.end());
    for (double& share : shares) share = total > 0 ? share / total : 0;
  }

  std::vector<double> classes;  // The weight of each class's rows that have a level.
  std::vector<double> shares;   // Of each level, in all those rows.
};

// Pearson's test that levels and classes are independent.
Contrast Measure(const Matrix& counts, const Margins& margins) {
  Contrast contrast;
  for (std::size_t level = 0; level < counts.rows(); ++level) {
    for (std::size_t k = 0; k < counts.columns(); ++k) {
      const double expected = margins.shares[level] * margins.classes[k];
      const double excess = counts[level][k] - expected;
      if (expected > 0) contrast.statistic += excess * excess / expected;
    }
  }

  const auto freedom = [](const std::vector<double>& margin) {
    const auto present = std::ranges::count_if(margin, [](double value) { return value > 0; });
    return std::max(static_cast<double>(present) - 1, 0.0);
  };
  contrast.freedom = freedom(margins.classes) * freedom(margins.shares);
  return contrast;
}

// With a Dirichlet prior at the common shares, worth `prior_rows` rows.
Matrix LogProbabilities(const Matrix& counts, const Margins& margins, double prior_rows) {
  Matrix logs(counts.rows(), counts.columns());
  for (std::size_t level = 0; level < counts.rows(); ++level) {
    const double share = margins.shares[level];
    for (std::size_t k = 0; k < counts.columns(); ++k) {
      const double rows = margins.classes[k] + prior_rows;
      logs[level][k] = FiniteLog(rows > 0 ? (counts[level][k] + prior_rows * share) / rows : share);
    }
  }
  return logs;
}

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
            .event_ns = static_cast<double>(shape.categoricals * (20 + shape.classes / 2)),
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
    return std::make_unique<CategoryScorer>(Estimate());
  }

  void Describe(const Schema& schema, std::span<const double> /*log_priors*/,
                Tables& tables) const override {
    const std::vector<std::string>& classes = schema.classes().texts();
    const std::vector<Matrix> logs = Estimate();

    for (const Feature& feature : schema.features()) {
      if (!feature.categorical()) continue;
      const std::vector<std::string>& levels = schema.levels(feature.column).texts();
      const Matrix natural = Transposed(logs[feature.column]);
      Matrix probabilities = natural;
      kernels::Exp(probabilities.values());

      tables.push_back(
          {"sums", feature.name, classes, levels, Transposed(counts_[feature.column])});
      tables.push_back({"parameters", feature.name, classes, levels, std::move(probabilities)});
      tables.push_back({"natural_parameters", feature.name, classes, levels, natural});
    }
  }

  void Save(Arrays& arrays) const override {
    for (std::size_t j = 0; j < counts_.size(); ++j) arrays.Put(ArrayName(j), counts_[j]);
  }

  void Load(Arrays& arrays) override {
    for (std::size_t j = 0; j < counts_.size(); ++j) {
      counts_[j] = arrays.TakeNonNegative(ArrayName(j), counts_[j].rows(), counts_[j].columns());
    }
  }

 private:
  static std::string ArrayName(std::size_t column) { return fmt::format("categories/{}", column); }

  // Each feature's log probabilities, levels x classes.
  [[nodiscard]] std::vector<Matrix> Estimate() const {
    std::vector<Margins> margins;
    std::vector<Contrast> contrasts;
    Indices compared;  // A feature with one level, or one class, has nothing to compare.
    for (std::size_t j = 0; j < counts_.size(); ++j) {
      const Contrast contrast = Measure(counts_[j], margins.emplace_back(counts_[j]));
      if (contrast.freedom == 0) continue;
      contrasts.push_back(contrast);
      compared.push_back(j);
    }

    std::vector<double> prior_rows(counts_.size());
    if (estimator_ == Estimator::kShrunk) {
      const std::vector<double> shares = NoiseShares(contrasts);
      for (std::size_t i = 0; i < compared.size(); ++i) {
        const double noise_rows = NoisePrecision(margins[compared[i]].classes, shares[i]);
        prior_rows[compared[i]] = std::max(1.0, noise_rows);
      }
    }

    std::vector<Matrix> logs;
    logs.reserve(counts_.size());
    for (std::size_t j = 0; j < counts_.size(); ++j) {
      logs.push_back(LogProbabilities(counts_[j], margins[j], prior_rows[j]));
    }
    return logs;
  }

  Estimator estimator_;
  std::vector<Matrix> counts_;  // For each feature: the weight of each level in each class.
};

}  // namespace

std::unique_ptr<Learner> MakeCategories(Estimator estimator) {
  return std::make_unique<Categories>(estimator);
}

}  // namespace efda
