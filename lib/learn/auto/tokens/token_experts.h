// The experts on tokens that do not follow time: Bayesian regressions with a narrow and a wide
// prior, and naive Bayes on terms and on levels. They share one table.
#pragma once

#include <array>

#include "learn/scorer.h"
#include "learn/sparse/naive_bayes.h"
#include "learn/sparse/regression_table.h"
#include "numeric/archive.h"
#include "numeric/blocks.h"

namespace efda {

class TokenExperts {
 public:
  using Access = RegressionTable::Access;

  static constexpr std::size_t kRegressions = 2;
  static constexpr std::size_t kOutputs = kRegressions + kBags;

  TokenExperts();

  [[nodiscard]] std::size_t nominal_bytes() const { return table_.table().nominal_bytes(); }

  void Grow(std::size_t classes);
  void Regroup(const Places& classes);
  void Forget(double share);
  void Refresh();

  // After a drift: keeps what it believes, but far less firmly.
  void Unsettle();

  void Prefetch(Tokens tokens) const {
    for (const Token& token : tokens) table_.table().Prefetch(token.key);
  }

  // Takes up one event, which the rest are about.
  void Score(Tokens tokens, Access access);

  // For each output in turn, its log density of each class.
  void Write(Block scores, std::size_t event);
  [[nodiscard]] std::span<const float> narrow() { return table_.regression().scores(0); }

  // Adds what each token gives to an output's log-odds, times a factor.
  void Explain(std::size_t output, Contest contest, double factor, std::span<double> parts);

  // A negative weight takes the event back.
  void Learn(std::span<const float> log_priors, std::size_t k, double weight);

  // The same, for naive Bayes alone.
  void Count(std::size_t k, double weight);

  [[nodiscard]] Table Describe() const { return table_.table().Describe(); }
  void Store(const Archive& archive, std::size_t classes);

  [[nodiscard]] std::size_t bytes() const {
    return HeapBytes(table_, totals_, factors_, rows_, common_, sources_, sums_);
  }

 private:
  [[nodiscard]] std::span<const TokenRow<float>> RowsOf(Bag bag) const;

  RegressionTable table_;
  Matrix totals_{kBags, 0};        // Of each class's counts.
  Grid<float> factors_{kBags, 0};  // From those, at the last refresh.

  // Of the event at hand: its terms, its levels, its numbers, and the intercept.
  std::vector<TokenRow<float>> rows_;
  std::vector<TokenRow<float>> common_;
  std::vector<const Token*> sources_;
  std::array<std::size_t, kBags + 1> starts_{};  // Of each bag, and of the numbers.
  const Token* first_ = nullptr;
  std::vector<float> sums_;
};

}  // namespace efda
