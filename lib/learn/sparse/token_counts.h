// The sufficient statistics of naive Bayes on tokens: each one's count in each class. They add,
// subtract and merge exactly, until the table is full.
#pragma once

#include <memory>

#include "learn/learner.h"
#include "learn/sparse/hashed_features.h"
#include "learn/sparse/naive_bayes.h"
#include "learn/sparse/token_table.h"

namespace efda {

class TokenCounts {
 public:
  [[nodiscard]] const HashedFeatures& features() const { return features_; }
  [[nodiscard]] const TokenTable<double>& table() const { return *table_; }

  // These are as a Learner's.
  void Grow(const Schema& schema, std::size_t classes);
  void Learn(const Rows& rows, Labels labels);
  Cancellation Unlearn(const Rows& rows, Labels labels);
  void Scale(double factor);
  void Regroup(const Places& classes);
  void Merge(const TokenCounts& other, const Places& classes);
  std::unique_ptr<Scorer> Fit();
  void Save(Arrays& arrays) const;
  void Load(Arrays& arrays);

  // Takes over the counts of a level that had a name, for classes at these places.
  void AddLevel(std::uint64_t key, std::span<const double> counts, const Places& classes);

  [[nodiscard]] std::size_t bytes() const { return HeapBytes(totals_, *table_); }

 private:
  template <typename Visit>
  void ForEachCount(const Rows& rows, Labels labels, Visit visit);
  void Add(std::uint64_t key, float uses, std::span<const double> counts, double factor,
           const Places& classes);

  HashedFeatures features_;
  std::size_t room_ = 0;  // For classes, in a row.
  Matrix totals_{kBags, 0};

  // Scorers share it. Its counts are in units of `unit_`, so that forgetting need not touch them.
  std::shared_ptr<TokenTable<double>> table_ =
      std::make_shared<TokenTable<double>>(limits::kTokenBytes);
  double unit_ = 1;
};

}  // namespace efda
