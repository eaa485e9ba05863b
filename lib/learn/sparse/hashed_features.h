// Which of an event's tokens a learner takes that also has named levels: those of texts, sparse
// vectors and the calendar, and those of categories that have outgrown their names.
#pragma once

#include <vector>

#include "base/limits.h"
#include "feature/rows.h"
#include "feature/schema.h"

namespace efda {

class HashedFeatures {
 public:
  void Grow(const Schema& schema) {
    for (const Feature& feature : std::span(schema.features()).subspan(columns_.size())) {
      columns_.push_back(feature.column);
    }
    is_wide_.resize(schema.shape().categoricals);
    for (std::size_t j = 0; j < is_wide_.size(); ++j) {
      is_wide_[j] = schema.levels(j).size() == limits::kCategories;
    }
  }

  // Whether all levels of a categorical feature go by their tokens, since no name is left.
  [[nodiscard]] bool is_wide(std::size_t column) const { return is_wide_[column]; }

  [[nodiscard]] bool Takes(const Token& token, std::span<const std::int32_t> levels) const {
    if (token.feature >= columns_.size()) return false;
    if (token.role != Token::Role::kLevel) {
      return token.role == Token::Role::kTerm || token.role == Token::Role::kCalendar;
    }
    const std::size_t column = columns_[token.feature];
    return is_wide_[column] || levels[column] < 0;
  }

 private:
  Indices columns_;  // Of each feature, among those of its sort.
  std::vector<bool> is_wide_;
};

}  // namespace efda
