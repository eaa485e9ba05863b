#include "learn/gaussian/lda.h"

#include <utility>

#include "base/limits.h"
#include "learn/gaussian/lda_scorer.h"
#include "learn/mapped_scorer.h"
#include "learn/marginals.h"

namespace efda {

Lda::Recipe Lda::Recipe::From(const Setup& setup) {
  return {.estimator = setup.estimator,
          .dimensions = setup.options.Count("dimensions", 1, limits::kFeatures),
          .tempers = true};
}

Lda::Recipe Lda::Recipe::ForTuned(const Setup& setup) {
  Recipe recipe = From(setup);
  recipe.repeats = Repeats::kCounted;
  recipe.tempers = false;
  return recipe;
}

Metric Lda::Recipe::Factorise(const Moments& moments) const {
  return penalty ? penalty->Estimate(moments, estimator)
                 : EstimateMetric(moments, estimator, repeats);
}

Discriminants Lda::Recipe::Solve(const Moments& moments, Solution& solution) const {
  Discriminants discriminants = solution.Solve(moments, estimator);
  if (dimensions) discriminants.Reduce(*dimensions);
  if (tempers && estimator == Estimator::kShrunk) solution.Temper(discriminants);
  return discriminants;
}

Discriminants Lda::Recipe::Fit(const Moments& moments) const {
  Solution solution(Factorise(moments));
  return Solve(moments, solution);
}

Cost Lda::Recipe::CostAt(std::size_t columns, std::size_t classes) const {
  const auto d = static_cast<double>(columns);
  const auto k = static_cast<double>(classes);
  const double factorisation = 6 * d * (d + k) + 0.08 * d * d * (d + k);
  const double reduction = dimensions ? 0.2 * k * d * d + 3 * std::pow(std::min(k, d), 3) : 0;
  return {.bytes = 24 * d * d + 52 * k * d,
          .event_ns = d + 0.03 * d * (d + k),
          .quick_fit_ns = 4 * k * d + 0.3 * d * d + reduction,
          .exact_fit_ns = (penalty ? penalty->candidates() : 1) * factorisation + reduction};
}

void Lda::Grow(std::size_t columns, std::size_t classes) {
  if (columns > moments_.columns()) solution_.reset();
  moments_.Grow(classes, columns);
}

void Lda::Learn(const Rows& rows, Labels labels) {
  moments_.Add(rows.numbers, labels, rows.may_have_gaps);
  rows_since_factorisation_ += static_cast<double>(
      std::ranges::count_if(labels.classes, [](std::int32_t k) { return k >= 0; }));
}

Cancellation Lda::Unlearn(const Rows& rows, Labels labels) {
  const Cancellation cancellation = moments_.Remove(rows.numbers, labels);
  rows_since_factorisation_ += static_cast<double>(rows.size());
  if (solution_) solution_->Invalidate();
  return cancellation;
}

void Lda::Scale(double factor) {
  moments_.Scale(factor);
  if (solution_) solution_->Scale(factor);
  rows_at_factorisation_ *= factor;
}

void Lda::Regroup(const Places& classes) {
  moments_.Regroup(classes);
  solution_.reset();
}

void Lda::Merge(const Lda& other, const Places& classes, const Places& columns) {
  moments_.Merge(other.moments_, classes, columns);
  solution_.reset();
}

// When that is cheap, or has been paid for by the rows since, or they are half as many again.
bool Lda::IsWorthRefactoring() const {
  const Cost cost = recipe_.CostAt(moments_.columns(), moments_.classes());
  const double since = rows_since_factorisation_;
  return cost.exact_fit_ns < 100'000 + since * cost.event_ns / 16 ||
         since >= rows_at_factorisation_ / 2;
}

std::unique_ptr<Scorer> Lda::Fit(Effort effort) {
  if (effort == Effort::kExact || !solution_ || IsWorthRefactoring()) {
    solution_.emplace(recipe_.Factorise(moments_));
    rows_at_factorisation_ += std::exchange(rows_since_factorisation_, 0);
  }
  return MakeLdaScorer(recipe_.Solve(moments_, *solution_));
}

void Lda::Describe(const Names& names, std::span<const double> log_priors, Tables& tables) const {
  if (moments_.columns() == 0) return;
  const Discriminants discriminants = recipe_.Fit(moments_);
  DescribeMoments(moments_, names, tables);
  DescribeDiscriminants(discriminants, names, log_priors, tables);
  if (recipe_.penalty) {
    tables.push_back(ValueTable("regularisation", {"lambda"}, {discriminants.metric->penalty}));
  }
}

void Lda::AddMarginals(const Places& columns, Marginals& marginals) const {
  if (moments_.columns() == 0) return;
  const Discriminants fit = recipe_.Fit(moments_);
  marginals.direction_shares = fit.Project().shares;
  const Matrix covariance = InOwnUnits(fit.metric->covariance, *fit.metric);
  for (std::size_t k = 0; k < moments_.classes(); ++k) {
    AddNormals(moments_, k, covariance, columns, k, marginals);
  }
}

namespace {

class OfAllNumbers final : public Learner {
 public:
  explicit OfAllNumbers(Lda::Recipe recipe) : lda_(std::move(recipe)) {}

  [[nodiscard]] Traits traits() const override { return {.exact = lda_.moments().is_exact()}; }

  [[nodiscard]] Cost CostAt(const Shape& shape) const override {
    return lda_.recipe().CostAt(shape.numbers, shape.classes);
  }

  void Grow(const Schema& schema, std::size_t classes) override {
    lda_.Grow(schema.shape().numbers, classes);
  }

  void Learn(const Rows& rows, Labels labels) override { lda_.Learn(rows, labels); }

  Cancellation Unlearn(const Rows& rows, Labels labels) override {
    return lda_.Unlearn(rows, labels);
  }
  void Scale(double factor) override { lda_.Scale(factor); }
  void Regroup(const Places& classes) override { lda_.Regroup(classes); }

  void Merge(const Learner& other, const Alignment& alignment) override {
    const auto* same = dynamic_cast<const OfAllNumbers*>(&other);
    if (same != nullptr) lda_.Merge(same->lda_, alignment.classes, alignment.numbers);
  }

  std::unique_ptr<Scorer> Fit(Effort effort) override { return lda_.Fit(effort); }

  void AddMarginals(Marginals& marginals) const override {
    lda_.AddMarginals(SamePlaces(lda_.moments().columns()), marginals);
  }

  void Describe(const Schema& schema, std::span<const double> log_priors,
                Tables& tables) const override {
    lda_.Describe({schema.classes().texts(), schema.NumberNames()}, log_priors, tables);
  }

  void Save(Arrays& arrays) const override { lda_.Save("lda/", arrays); }

  void Load(const Schema& schema, std::size_t classes, Arrays& arrays) override {
    Grow(schema, classes);
    lda_.Load("lda/", arrays);
  }

  [[nodiscard]] std::size_t bytes() const override { return sizeof(*this) + HeapBytes(lda_); }

 private:
  Lda lda_;
};

class Block final : public Learner {
 public:
  Block(const Schema& schema, std::string type, Estimator estimator)
      : type_(std::move(type)),
        columns_(schema.NumbersOfType(type_)),
        lda_({.estimator = estimator, .tempers = true}) {}

  [[nodiscard]] Traits traits() const override { return {.exact = lda_.moments().is_exact()}; }

  [[nodiscard]] Cost CostAt(const Shape& shape) const override {
    return lda_.recipe().CostAt(columns_.size(), shape.classes);
  }

  void Grow(const Schema& /*schema*/, std::size_t classes) override {
    lda_.Grow(columns_.size(), classes);
  }

  void Learn(const Rows& rows, Labels labels) override {
    lda_.Learn(rows.With(PickColumns(rows.numbers, columns_)), labels);
  }

  Cancellation Unlearn(const Rows& rows, Labels labels) override {
    return lda_.Unlearn(rows.With(PickColumns(rows.numbers, columns_)), labels);
  }

  void Scale(double factor) override { lda_.Scale(factor); }
  void Regroup(const Places& classes) override { lda_.Regroup(classes); }

  void Merge(const Learner& other, const Alignment& alignment) override {
    const auto* same = dynamic_cast<const Block*>(&other);
    if (same == nullptr || same->type_ != type_) return;
    lda_.Merge(same->lda_, alignment.classes, alignment.Among(same->columns_, columns_));
  }

  std::unique_ptr<Scorer> Fit(Effort effort) override {
    return MappedScorer::Of(
        [columns = columns_](ConstView all) { return PickColumns(all, columns); },
        {columns_.begin(), columns_.end()}, lda_.Fit(effort));
  }

  void AddMarginals(Marginals& marginals) const override {
    lda_.AddMarginals({columns_.begin(), columns_.end()}, marginals);
  }

  // The prior is in the model's own intercepts.
  void Describe(const Schema& schema, std::span<const double> log_priors,
                Tables& tables) const override {
    const std::size_t first = tables.size();
    lda_.Describe({schema.classes().texts(), schema.NumberNames(columns_)},
                  std::vector<double>(log_priors.size()), tables);
    for (Table& table : std::span(tables).subspan(first)) table.name.insert(0, type_ + "/");
  }

  void Save(Arrays& arrays) const override { lda_.Save(type_ + "/", arrays); }

  void Load(const Schema& schema, std::size_t classes, Arrays& arrays) override {
    Grow(schema, classes);
    lda_.Load(type_ + "/", arrays);
  }

  [[nodiscard]] std::size_t bytes() const override {
    return sizeof(*this) + HeapBytes(columns_, lda_);
  }

 private:
  std::string type_;
  Indices columns_;
  Lda lda_;
};

}  // namespace

std::unique_ptr<Learner> MakeNormalBlock(const Schema& schema, const std::string& type,
                                         Estimator estimator) {
  return std::make_unique<Block>(schema, type, estimator);
}

// Without settings.
void MakePlainLda(const Setup& setup, Learners& learners) {
  learners.push_back(std::make_unique<OfAllNumbers>(Lda::Recipe{setup.estimator}));
}

void MakeLda(const Setup& setup, Learners& learners) {
  learners.push_back(std::make_unique<OfAllNumbers>(Lda::Recipe::From(setup)));
}

void MakePda(const Setup& setup, Learners& learners) {
  Lda::Recipe recipe = Lda::Recipe::From(setup);
  recipe.penalty.emplace(setup.options);
  learners.push_back(std::make_unique<OfAllNumbers>(std::move(recipe)));
}

}  // namespace efda
