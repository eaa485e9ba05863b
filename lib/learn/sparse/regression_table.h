// A sparse regression with its table. Each row may have a count for each class too.
#pragma once

#include "feature/token.h"
#include "learn/sparse/regression.h"
#include "learn/sparse/token_table.h"

namespace efda {

class RegressionTable {
 public:
  using Variants = std::vector<SparseRegression::Variant>;

  enum class Access : std::uint8_t {
    kRead,
    kReadFrozen,
    kChange,  // Gives each token a row, and counts a use. Trim the table afterwards.

    kRevise,  // Only the rows that there are.
  };

  RegressionTable(Variants variants, std::size_t most_bytes, bool has_counts = false)
      : variants_(std::move(variants)), has_counts_(has_counts), table_(most_bytes) {}

  [[nodiscard]] std::size_t classes() const { return classes_; }
  [[nodiscard]] SparseRegression& regression() { return regression_; }
  [[nodiscard]] TokenTable<float>& table() { return table_; }
  [[nodiscard]] const TokenTable<float>& table() const { return table_; }

  // Where a row's counts start.
  [[nodiscard]] std::size_t counts() const { return regression_.blank().size(); }

  void Grow(std::size_t classes);
  void Regroup(const Places& classes) { Reshape(classes, CountOf(classes)); }

  // Leaves this share of what it has learned. Shares add up until they are worth a pass.
  void Forget(double share);

  // A token without a row has a blank one, which is never changed.
  TokenRow<float> RowOf(const Token& token, Access access) {
    float* row = nullptr;
    float uses = 0;
    if (access == Access::kChange) {
      std::tie(row, uses) = table_.UseAndCount(token.key);
    } else if (access == Access::kRevise) {
      row = table_.Revise(token.key);
    } else {
      row = access == Access::kReadFrozen ? table_.FindFrozen(token.key) : table_.Find(token.key);
    }
    if (row != nullptr) return {row, token.value, uses};
    if (access == Access::kRead || access == Access::kReadFrozen)
      return {table_.blank(), token.value};

    spare_.assign(table_.blank(),
                  table_.blank() + counts() + (has_counts_ ? regression_.room() : 0));
    return {spare_.data(), 0};
  }

  [[nodiscard]] Arrays Save() const;
  void Load(std::size_t classes, Arrays arrays);

  [[nodiscard]] std::size_t bytes() const {
    return HeapBytes(variants_, regression_, table_, spare_);
  }

 private:
  void Reshape(const Places& classes, std::size_t count);

  Variants variants_;
  bool has_counts_;
  std::size_t classes_ = 0;
  SparseRegression regression_;
  TokenTable<float> table_;
  std::vector<float> spare_;
  double unforgotten_ = 1;
};

}  // namespace efda
