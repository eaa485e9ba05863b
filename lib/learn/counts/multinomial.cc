#include <cmath>

#include "learn/counts/counts.h"
#include "learn/counts/outcomes.h"

namespace efda {
namespace {

Matrix CountsOf(ConstView numbers, const Indices& columns) {
  Matrix counts = PickColumns(numbers, columns);
  std::ranges::replace_if(counts.values(), [](double count) { return std::isnan(count); }, 0);
  return counts;
}

class MultinomialScorer final : public Scorer {
 public:
  MultinomialScorer(Indices columns, const Matrix& logs)
      : columns_(std::move(columns)), logs_(Transposed(logs)) {}

  void AddLogDensities(const Rows& rows, View<double> scores) const override {
    kernels::AddProduct(CountsOf(rows.numbers, columns_), logs_, scores);
  }

 private:
  Indices columns_;
  Matrix logs_;
};

class Multinomial final : public Learner {
 public:
  Multinomial(const Schema& schema, std::string type, Estimator estimator)
      : type_(std::move(type)), columns_(schema.NumbersOfType(type_)), estimator_(estimator) {}

  [[nodiscard]] Cost CostAt(const Shape& shape) const override {
    const auto cells = static_cast<double>(columns_.size() * shape.classes);
    return {.bytes = 16 * cells,
            .event_ns = 0.1 * cells,
            .quick_fit_ns = 20 * cells,
            .exact_fit_ns = 20 * cells};
  }

  void Grow(const Schema& /*schema*/, std::size_t classes) override {
    counts_.Grow(classes, columns_.size());
  }

  void Learn(const Rows& rows, Labels labels) override {
    const Matrix counts = CountsOf(rows.numbers, columns_);
    for (std::size_t row = 0; row < counts.rows(); ++row) {
      if (labels.classes[row] < 0) continue;
      kernels::AddScaled(labels.weight(row), counts[row],
                         counts_[static_cast<std::size_t>(labels.classes[row])]);
    }
  }

  std::unique_ptr<Scorer> Fit(Effort /*effort*/) override {
    return std::make_unique<MultinomialScorer>(columns_, Logs());
  }

  void Describe(const Schema& schema, std::span<const double> /*log_priors*/,
                Tables& tables) const override {
    DescribeOutcomes({type_ + "/", {}, schema.classes().texts(), schema.NumberNames(columns_)},
                     Transposed(counts_), Logs(), tables);
  }

  void Save(Arrays& arrays) const override { arrays.Put(type_, counts_); }

  void Load(const Schema& /*schema*/, std::size_t classes, Arrays& arrays) override {
    counts_ = arrays.TakeNonNegative(type_, classes, columns_.size());
  }

 private:
  [[nodiscard]] Matrix Logs() const {
    return LogProbabilities(std::array{Transposed(counts_)}, estimator_)[0];
  }

  std::string type_;
  Indices columns_;
  Estimator estimator_;
  Matrix counts_;  // Classes x features.
};

}  // namespace

std::unique_ptr<Learner> MakeMultinomialGroup(const Schema& schema, const std::string& type,
                                              Estimator estimator) {
  return std::make_unique<Multinomial>(schema, type, estimator);
}

}  // namespace efda
