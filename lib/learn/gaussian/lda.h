// Linear discriminant analysis of any columns: Gaussian classes with one covariance.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "learn/gaussian/discriminants.h"
#include "learn/gaussian/penalty.h"
#include "learn/gaussian/tables.h"
#include "learn/setup.h"

namespace efda {

class Lda {
 public:
  struct Recipe {
    Estimator estimator = Estimator::kShrunk;
    std::optional<std::size_t> dimensions;
    std::optional<Penalty> penalty;
    Repeats repeats = Repeats::kDiscounted;
    bool tempers = false;  // See tempering.h.

    // Both take `dimensions`. A learner that is Tuned() measures the scale of its log-odds and
    // stores it. That scale allows for repeats and for tempering, which must not count twice.
    static Recipe From(const Setup& setup);
    static Recipe ForTuned(const Setup& setup);

    [[nodiscard]] Metric Factorise(const Moments& moments) const;
    Discriminants Solve(const Moments& moments, Solution& solution) const;

    // Both steps, from nothing.
    [[nodiscard]] Discriminants Fit(const Moments& moments) const;

    [[nodiscard]] Cost CostAt(std::size_t columns, std::size_t classes) const;
  };

  explicit Lda(Recipe recipe) : recipe_(std::move(recipe)) {}

  [[nodiscard]] const Recipe& recipe() const { return recipe_; }
  [[nodiscard]] const Moments& moments() const { return moments_; }

  // As a Learner's.
  void Grow(std::size_t columns, std::size_t classes);
  void Learn(const Rows& rows, Labels labels);
  Cancellation Unlearn(const Rows& rows, Labels labels);
  void Scale(double factor);
  void Regroup(const Places& classes);
  void Merge(const Lda& other, const Places& classes, const Places& columns);
  std::unique_ptr<Scorer> Fit(Effort effort);
  void Describe(const Names& names, std::span<const double> log_priors, Tables& tables) const;
  void AddMarginals(const Places& columns, Marginals& marginals) const;
  void Save(const std::string& prefix, Arrays& arrays) const { moments_.Save(prefix, arrays); }
  void Load(const std::string& prefix, Arrays& arrays) { moments_.Load(prefix, arrays); }

  [[nodiscard]] std::size_t bytes() const { return HeapBytes(moments_, solution_); }

 private:
  [[nodiscard]] bool IsWorthRefactoring() const;

  Recipe recipe_;
  Moments moments_{Scatter::kPooled};

  std::optional<Solution> solution_;
  double rows_since_factorisation_ = 0;
  double rows_at_factorisation_ = 0;  // Less what has been forgotten.
};

// For the features of one `type`, which are declared in `schema`, beside other families.
std::unique_ptr<Learner> MakeNormalBlock(const Schema& schema, const std::string& type,
                                         Estimator estimator);

}  // namespace efda
