// All of a model's statistics: each class's weight, and the learners among which its features are
// divided.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "feature/encoder.h"
#include "learn/learner.h"
#include "learn/predictor.h"
#include "stats/shrinkage.h"

namespace efda {

class Classifier {
 public:
  Classifier() = default;
  Classifier(std::vector<std::unique_ptr<Learner>> learners, Estimator estimator)
      : learners_(std::move(learners)), estimator_(estimator) {}

  [[nodiscard]] Cost CostAt(const Shape& shape) const;

  // Classes get their first rows in the schema's order.
  void Learn(const Schema& schema, const Tile& tile);

  Predictor Fit(const Schema& schema, Effort effort);

  [[nodiscard]] bool HoldsRows() const;

  // How many classes have had a row.
  [[nodiscard]] std::size_t classes() const { return totals_.rows(); }
  [[nodiscard]] double weight(std::size_t k) const { return totals_[k][kWeight]; }
  [[nodiscard]] std::uint64_t events(std::size_t k) const {
    return static_cast<std::uint64_t>(totals_[k][kEvents]);
  }
  [[nodiscard]] std::uint64_t learned() const { return learned_; }
  [[nodiscard]] std::vector<double> Priors() const;

  [[nodiscard]] Tables Describe(const Schema& schema, std::span<const double> priors) const;

  [[nodiscard]] Arrays Save() const;

  // Throws unless the arrays are exactly those of this schema.
  void Load(const Schema& schema, Arrays arrays);

 private:
  enum Total : std::uint8_t { kWeight, kEvents, kTotals };

  void Grow(const Schema& schema, std::size_t classes);
  void Count(const Tile& tile);

  std::vector<std::unique_ptr<Learner>> learners_;
  Estimator estimator_ = Estimator::kShrunk;
  Matrix totals_;  // Classes x kTotals.
  std::uint64_t learned_ = 0;
  Shape shape_;  // That the learners have room for.
};

}  // namespace efda
