// Events in a model's own columns, as learners and scorers take them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "feature/token.h"
#include "numeric/matrix.h"

namespace efda {

struct Rows {
  ConstView numbers;                // Each is NaN or within its feature's support.
  View<const std::int32_t> levels;  // Negative where missing or unseen.
  bool may_have_gaps = false;       // If not, no number is NaN.

  // For each number and then each categorical feature, 1 if the rows came without such a column,
  // which says less than an empty cell does. Empty if they lack none.
  std::span<const std::uint8_t> absent;

  // For each row, or none if no row has any. They have names only if those were asked for.
  std::span<const Tokens> tokens;
  const TokenNames* token_names = nullptr;

  [[nodiscard]] std::size_t size() const { return numbers.rows; }
  [[nodiscard]] Tokens TokensOf(std::size_t row) const {
    return tokens.empty() ? Tokens() : tokens[row];
  }

  [[nodiscard]] bool HasGap(std::size_t row) const {
    return may_have_gaps &&
           std::ranges::any_of(numbers[row], [](double x) { return std::isnan(x); });
  }

  [[nodiscard]] Rows With(ConstView other_numbers) const {
    return {other_numbers, levels, may_have_gaps, {}, tokens};
  }

  [[nodiscard]] Rows Slice(std::size_t first, std::size_t count) const {
    return {numbers.Rows(first, count),
            levels.Rows(first, count),
            may_have_gaps,
            absent,
            tokens.empty() ? tokens : tokens.subspan(first, count),
            token_names};
  }
};

// When an event happened.
struct Stamp {
  double position = 0;  // Among its model's events that have a label or an id.
  double time = 0;      // In Unix seconds.
};

// Copies of some rows. Their tokens are still views.
class PickedRows {
 public:
  PickedRows(const Rows& rows, const Indices& chosen)
      : numbers_(PickRows(rows.numbers, chosen)),
        levels_(PickRows(rows.levels, chosen)),
        may_have_gaps_(rows.may_have_gaps),
        absent_(rows.absent),
        token_names_(rows.token_names) {
    if (rows.tokens.empty()) return;
    for (const std::size_t row : chosen) tokens_.push_back(rows.tokens[row]);
  }

  [[nodiscard]] Rows rows() const {
    return {numbers_, levels_, may_have_gaps_, absent_, tokens_, token_names_};
  }

 private:
  Matrix numbers_;
  Grid<std::int32_t> levels_;
  bool may_have_gaps_;
  std::span<const std::uint8_t> absent_;
  std::vector<Tokens> tokens_;
  const TokenNames* token_names_;
};

}  // namespace efda
