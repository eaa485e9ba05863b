#include <cmath>

#include <fmt/core.h>

#include "feature/tokenizer.h"
#include "learn/counts/counts.h"
#include "learn/counts/outcomes.h"
#include "learn/marginals.h"
#include "learn/sparse/token_counts.h"

namespace efda {
namespace {

class CategoryScorer final : public Scorer {
 public:
  // `of_tokens` may be null.
  CategoryScorer(std::span<const Matrix> counts, Estimator estimator,
                 std::unique_ptr<Scorer> of_tokens)
      : logs_(LogProbabilities(counts, estimator)),
        weights_(counts.size(), counts[0].columns()),
        entropies_(counts.size(), counts[0].columns(), NAN),
        of_tokens_(std::move(of_tokens)) {
    for (std::size_t j = 0; j < counts.size(); ++j) {
      for (std::size_t level = 0; level < counts[j].rows(); ++level) {
        kernels::AddScaled(1, counts[j][level], weights_[j]);
      }
    }
  }

  void AddLogDensities(const Rows& rows, View<double> scores) const override {
    if (of_tokens_) of_tokens_->AddLogDensities(rows, scores);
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
    return !of_tokens_ || of_tokens_->Explain(row, contest, evidence);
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

  [[nodiscard]] std::size_t bytes() const override {
    return HeapBytes(logs_, weights_, entropies_, of_tokens_);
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
  std::unique_ptr<Scorer> of_tokens_;
};

class Categories final : public Learner {
 public:
  Categories(Estimator estimator, bool counts_tokens) : estimator_(estimator) {
    if (counts_tokens) tokens_.emplace();
  }

  [[nodiscard]] Traits traits() const override {
    return {.exact = !tokens_ || tokens_->table().evicted() == 0};
  }

  [[nodiscard]] Cost CostAt(const Shape& shape) const override {
    const auto cells = static_cast<double>(shape.levels * shape.classes);
    return {
        .bytes = 16 * cells + (tokens_ ? static_cast<double>(tokens_->table().nominal_bytes()) : 0),
        .event_ns =
            static_cast<double>((shape.categoricals + 40 * shape.bags) * (40 + shape.classes)) / 2,
        .quick_fit_ns = 20 * cells,
        .exact_fit_ns = 20 * cells};
  }

  void Grow(const Schema& schema, std::size_t classes) override {
    counts_.resize(schema.shape().categoricals);
    if (tokens_) GrowTokens(schema, classes);
    for (std::size_t j = 0; j < counts_.size(); ++j) {
      if (IsWide(j) && counts_[j].rows() > 0) {
        AddAsTokens(*this, j, SamePlaces(counts_[j].columns()));
        counts_[j] = {};
      }
      counts_[j].Grow(IsWide(j) ? 0 : schema.levels(j).size(), classes);
    }
  }

  void Learn(const Rows& rows, Labels labels) override {
    ForEachCount(rows, labels, [](double& count, double weight) { count += weight; });
    if (tokens_) tokens_->Learn(rows, labels);
  }

  Cancellation Unlearn(const Rows& rows, Labels labels) override {
    Cancellation cancellation = tokens_ ? tokens_->Unlearn(rows, labels) : Cancellation();
    ForEachCount(rows, labels, [&](double& count, double weight) {
      // Whole counts subtract without rounding, however little is left.
      const bool are_whole = count == std::floor(count) && weight == std::floor(weight);
      Cancellation harmless;
      Deduct(weight, count, are_whole && count < 1e15 ? harmless : cancellation);
    });
    return cancellation;
  }

  void Scale(double factor) override {
    for (Matrix& counts : counts_) ScaleWeights(factor, counts.values());
    if (tokens_) tokens_->Scale(factor);
  }

  void Regroup(const Places& classes) override {
    for (Matrix& counts : counts_) counts = RegroupColumns(counts, classes);
    if (tokens_) tokens_->Regroup(classes);
  }

  void Merge(const Learner& other, const Alignment& alignment) override {
    const auto* same = dynamic_cast<const Categories*>(&other);
    if (same == nullptr) return;

    if (tokens_) tokens_->Merge(same->tokens_.value(), alignment.classes);
    for (std::size_t j = 0; j < same->counts_.size(); ++j) {
      const auto column = static_cast<std::size_t>(alignment.categoricals[j]);
      if (IsWide(column)) {
        AddAsTokens(*same, j, alignment.classes);
      } else {
        AddAt(same->counts_[j], alignment.levels[j], alignment.classes, counts_[column].view());
      }
    }
  }

  std::unique_ptr<Scorer> Fit(Effort /*effort*/) override {
    std::unique_ptr<Scorer> of_tokens = tokens_ ? tokens_->Fit() : nullptr;
    if (counts_.empty()) return of_tokens;
    return std::make_unique<CategoryScorer>(counts_, estimator_, std::move(of_tokens));
  }

  void AddMarginals(Marginals& marginals) const override {
    std::vector<Matrix> logs = LogProbabilities(counts_, estimator_);
    for (std::size_t column = 0; column < logs.size(); ++column) {
      marginals.level_logs[column] = std::move(logs[column]);
    }
  }

  void Describe(const Schema& schema, std::span<const double> /*log_priors*/,
                Tables& tables) const override {
    const std::vector<std::string>& classes = schema.classes().texts();
    const std::vector<Matrix> logs = LogProbabilities(counts_, estimator_);

    if (tokens_ && tokens_->table().size() > 0) tables.push_back(tokens_->table().Describe());
    for (const Feature& feature : schema.features()) {
      if (!feature.categorical() || IsWide(feature.column)) continue;
      const std::vector<std::string>& levels = schema.levels(feature.column).texts();
      DescribeOutcomes({{}, feature.name, classes, levels}, counts_[feature.column],
                       logs[feature.column], tables);
    }
  }

  void Save(Arrays& arrays) const override {
    for (std::size_t j = 0; j < counts_.size(); ++j) arrays.Put(ArrayName(j), counts_[j]);
    if (tokens_) tokens_->Save(arrays);
  }

  void Load(const Schema& schema, std::size_t classes, Arrays& arrays) override {
    Grow(schema, classes);
    if (tokens_) tokens_->Load(arrays);

    // Format 1 has a wide feature's counts by name.
    for (std::size_t j = 0; j < counts_.size(); ++j) {
      const auto stored = arrays.all().find(ArrayName(j));
      const bool are_tokens =
          IsWide(j) && stored != arrays.all().end() && stored->second.rows() == 0;
      counts_[j] =
          arrays.TakeNonNegative(ArrayName(j), are_tokens ? 0 : schema.levels(j).size(), classes);
    }
    Grow(schema, classes);
  }

  [[nodiscard]] std::size_t bytes() const override {
    return sizeof(*this) + HeapBytes(counts_, tokens_, keys_);
  }

 private:
  [[nodiscard]] bool IsWide(std::size_t column) const {
    return tokens_ && tokens_->features().is_wide(column);
  }

  void GrowTokens(const Schema& schema, std::size_t classes) {
    tokens_.value().Grow(schema, classes);
    keys_.resize(counts_.size());
    for (const Feature& feature : schema.features()) {
      if (!feature.categorical()) continue;
      std::vector<std::uint64_t>& keys = keys_[feature.column];
      for (const std::string& level :
           std::span(schema.levels(feature.column).texts()).subspan(keys.size())) {
        keys.push_back(KeyOfLevel(feature.seed, level));
      }
    }
  }

  // Once a feature is wide, which of its levels came in time for a name must not matter.
  void AddAsTokens(const Categories& source, std::size_t column, const Places& classes) {
    for (std::size_t level = 0; level < source.counts_[column].rows(); ++level) {
      tokens_.value().AddLevel(source.keys_[column][level], source.counts_[column][level], classes);
    }
  }

  // Calls `visit(count, weight)` for each labelled row's count in each feature.
  template <typename Visit>
  void ForEachCount(const Rows& rows, Labels labels, Visit visit) {
    for (std::size_t j = 0; j < counts_.size(); ++j) {
      for (std::size_t row = 0; row < rows.size(); ++row) {
        const std::int32_t level = rows.levels[row][j];
        const std::int32_t k = labels.classes[row];
        if (level < 0 || k < 0 || counts_[j].rows() == 0) continue;
        visit(counts_[j][static_cast<std::size_t>(level)][static_cast<std::size_t>(k)],
              labels.weight(row));
      }
    }
  }

  static std::string ArrayName(std::size_t column) { return fmt::format("categories/{}", column); }

  Estimator estimator_;
  std::vector<Matrix> counts_;  // For each feature: the weight of each level in each class.
  std::optional<TokenCounts> tokens_;
  std::vector<std::vector<std::uint64_t>> keys_;  // Of each level's token.
};

}  // namespace

std::unique_ptr<Learner> MakeCategories(Estimator estimator, bool counts_tokens) {
  return std::make_unique<Categories>(estimator, counts_tokens);
}

}  // namespace efda
