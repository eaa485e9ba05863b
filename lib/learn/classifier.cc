#include "learn/classifier.h"

#include <cmath>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace efda {

Cost Classifier::CostAt(const Shape& shape) const {
  const auto k = static_cast<double>(shape.classes);
  const auto texts = static_cast<double>(shape.classes + shape.levels);
  Cost total{.bytes = 128 * texts + 2 * static_cast<double>(shape.text_bytes),
             .event_ns = 10 + 2 * k,
             .quick_fit_ns = 3000 + 60 * k,
             .exact_fit_ns = 3000 + 60 * k};

  for (const std::unique_ptr<Learner>& learner : learners_) {
    const Cost cost = learner->CostAt(shape);
    total.bytes += cost.bytes;
    total.event_ns += cost.event_ns;
    total.quick_fit_ns += cost.quick_fit_ns;
    total.exact_fit_ns += cost.exact_fit_ns;
  }
  return total;
}

void Classifier::Grow(const Schema& schema, std::size_t classes) {
  shape_ = schema.shape();
  totals_.Grow(classes, kTotals);
  for (const std::unique_ptr<Learner>& learner : learners_) learner->Grow(schema, classes);
}

// An event with a soft label counts for the class of its largest share.
void Classifier::Count(const Tile& tile) {
  const View<double> totals = totals_.view();
  const auto total = [&](std::size_t row) {
    return totals[static_cast<std::size_t>(tile.labels.classes[row])];
  };

  for (std::size_t row = 0, largest = 0; row < tile.rows.size(); ++row) {
    if (tile.labels.classes[row] < 0) continue;
    total(row)[kWeight] += tile.labels.weight(row);
    if (!tile.Continues(row) || tile.labels.weight(row) > tile.labels.weight(largest))
      largest = row;
    if (tile.Continues(row + 1)) continue;
    ++total(largest)[kEvents];
    ++learned_;
  }
}

// The learners get room for a class just before its first row, so that none is ever empty.
void Classifier::Learn(const Schema& schema, const Tile& tile) {
  const std::span<const std::int32_t> labels = tile.labels.classes;
  if (std::ranges::max(labels) < 0) return;
  if (schema.shape() != shape_ && classes() > 0) Grow(schema, classes());

  const auto is_new = [this](std::int32_t k) { return std::cmp_greater_equal(k, classes()); };
  for (auto first = labels.begin(); first != labels.end();) {
    if (is_new(*first)) Grow(schema, classes() + 1);
    const auto end = std::find_if(first, labels.end(), is_new);
    const Tile run = tile.Slice(first - labels.begin(), end - first);
    for (const std::unique_ptr<Learner>& learner : learners_) {
      if (classes() > 0) learner->Learn(run.rows, run.labels);
    }
    first = end;
  }
  Count(tile);
}

std::vector<double> Classifier::Priors() const {
  // Jeffreys' prior: half a row for each class.
  const double added = estimator_ == Estimator::kShrunk ? 0.5 : 0;
  std::vector<double> priors(classes());
  for (std::size_t k = 0; k < classes(); ++k) priors[k] = weight(k) + added;

  const double total = std::reduce(priors.begin(), priors.end());
  for (double& prior : priors) prior /= total;
  return priors;
}

Predictor Classifier::Fit(const Schema& schema, Effort effort) {
  std::vector<std::unique_ptr<Scorer>> scorers;
  for (const std::unique_ptr<Learner>& learner : learners_) {
    if (classes() < (schema.numeric_label ? 1 : 2)) break;
    if (auto scorer = learner->Fit(effort)) scorers.push_back(std::move(scorer));
  }
  return {Priors(), std::move(scorers)};
}

bool Classifier::HoldsRows() const {
  return classes() > 0 && std::ranges::any_of(learners_, &Learner::HoldsRows);
}

Tables Classifier::Describe(const Schema& schema, std::span<const double> priors) const {
  Tables tables;
  if (classes() == 0) return tables;

  std::vector<double> log_priors(priors.begin(), priors.end());
  for (double& prior : log_priors) prior = std::log(prior);
  for (const std::unique_ptr<Learner>& learner : learners_) {
    learner->Describe(schema, log_priors, tables);
  }
  return tables;
}

Arrays Classifier::Save() const {
  Arrays arrays;
  if (classes() == 0) return arrays;

  arrays.Put("classes", totals_);
  for (const std::unique_ptr<Learner>& learner : learners_) learner->Save(arrays);
  return arrays;
}

void Classifier::Load(const Schema& schema, Arrays arrays) {
  if (const std::size_t count = schema.classes().size(); count > 0) {
    totals_ = arrays.TakeNonNegative("classes", count, kTotals);
    shape_ = schema.shape();
    for (const std::unique_ptr<Learner>& learner : learners_) learner->Load(schema, count, arrays);
  }

  for (std::size_t k = 0; k < classes(); ++k) {
    if (weight(k) == 0 || (totals_[k][kEvents] > 1e15 && !arrays.trusted())) {
      throw Error(Cause::kInvalid, "a class has an impossible count of events");
    }
    learned_ += events(k);
  }
  if ((classes() > 0 && learned_ == 0) || (schema.numeric_label && classes() > 1)) {
    throw Error(Cause::kInvalid, "no events could give these classes");
  }
  if (!arrays.all().empty()) {
    throw Error(Cause::kInvalid, "the statistics {} belong to no part of the model",
                Quoted(arrays.all().begin()->first));
  }
}

}  // namespace efda
