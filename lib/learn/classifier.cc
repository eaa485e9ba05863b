#include "learn/classifier.h"

#include <cmath>
#include <numeric>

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

void Classifier::Learn(const Schema& schema, const Rows& rows, Labels labels) {
  const std::int32_t last_class = std::ranges::max(labels.classes);
  if (last_class < 0) return;

  const std::size_t needed = std::max(classes(), static_cast<std::size_t>(last_class) + 1);
  if (needed > classes() || schema.shape() != shape_) Grow(schema, needed);

  const View<double> totals = totals_.view();
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (labels.classes[row] < 0) continue;
    const std::span<double> total = totals[static_cast<std::size_t>(labels.classes[row])];
    total[kWeight] += labels.weight(row);
    ++total[kEvents];
    ++learned_;
  }
  for (const std::unique_ptr<Learner>& learner : learners_) learner->Learn(rows, labels);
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

std::vector<double> Classifier::LogPriors() const {
  std::vector<double> logs = Priors();
  kernels::Log(logs);
  return logs;
}

Predictor Classifier::Fit(Effort effort) {
  std::vector<std::unique_ptr<Scorer>> scorers;
  for (const std::unique_ptr<Learner>& learner : learners_) {
    if (classes() < 2) break;
    if (auto scorer = learner->Fit(effort)) scorers.push_back(std::move(scorer));
  }
  return {LogPriors(), std::move(scorers)};
}

Tables Classifier::Describe(const Schema& schema) const {
  Tables tables;
  if (classes() == 0) return tables;

  const std::vector<double> log_priors = LogPriors();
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
    Matrix totals = arrays.TakeNonNegative("classes", count, kTotals);
    Grow(schema, count);
    totals_ = std::move(totals);
    for (const std::unique_ptr<Learner>& learner : learners_) learner->Load(arrays);
  }

  for (std::size_t k = 0; k < classes(); ++k) {
    if (weight(k) == 0 || totals_[k][kEvents] < 1 || totals_[k][kEvents] > 1e15) {
      throw Error(Cause::kInvalid, "a class has an impossible count of events");
    }
    learned_ += events(k);
  }
  if (!arrays.all().empty()) {
    throw Error(Cause::kInvalid, "the statistics {} belong to no part of the model",
                Quoted(arrays.all().begin()->first));
  }
}

}  // namespace efda
