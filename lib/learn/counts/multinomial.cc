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

  bool Explain(const Rows& row, Contest contest, Evidence& evidence) const override {
    const Matrix counts = CountsOf(row.numbers, columns_);
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      evidence.of_numbers[columns_[i]] +=
          counts[0][i] * (logs_[contest.winner][i] - logs_[contest.rival][i]);
    }
    evidence.variance = NAN;
    return true;
  }

  // The likelihood-ratio statistic.
  [[nodiscard]] Deviance Deviate(const Rows& row, std::size_t k) const override {
    const Matrix counts = CountsOf(row.numbers, columns_);
    const double total = kernels::AbsoluteSum(counts[0]);
    Deviance deviance{.freedom = total > 0 ? static_cast<double>(columns_.size() - 1) : 0};
    for (std::size_t i = 0; const double count : counts[0]) {
      if (count > 0) deviance.value += 2 * count * (std::log(count / total) - logs_[k][i]);
      ++i;
    }
    return deviance;
  }

  [[nodiscard]] std::size_t bytes() const override { return HeapBytes(columns_, logs_); }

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

  Cancellation Unlearn(const Rows& rows, Labels labels) override {
    Cancellation cancellation;
    const Matrix counts = CountsOf(rows.numbers, columns_);
    for (std::size_t row = 0; row < counts.rows(); ++row) {
      for (std::size_t i = 0; labels.classes[row] >= 0 && i < columns_.size(); ++i) {
        Deduct(labels.weight(row) * counts[row][i],
               counts_[static_cast<std::size_t>(labels.classes[row])][i], cancellation);
      }
    }
    return cancellation;
  }

  void Scale(double factor) override { ScaleWeights(factor, counts_.values()); }
  void Regroup(const Places& classes) override { counts_ = RegroupRows(counts_, classes); }

  void Merge(const Learner& other, const Alignment& alignment) override {
    const auto* same = dynamic_cast<const Multinomial*>(&other);
    if (same == nullptr || same->type_ != type_) return;
    AddAt(same->counts_, alignment.classes, alignment.Among(same->columns_, columns_),
          counts_.view());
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

  [[nodiscard]] std::size_t bytes() const override { return HeapBytes(columns_, counts_); }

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
