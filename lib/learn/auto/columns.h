// From rows of any features to a block of standard columns, which are finite, of about unit size
// and not far from normal. First comes a column for each number that varies. Then come indicators:
// of the numbers that are often missing, and of the commonest levels.
#pragma once

#include <vector>

#include "feature/schema.h"
#include "learn/auto/ranges.h"
#include "learn/table.h"
#include "numeric/blocks.h"
#include "numeric/heap_bytes.h"

namespace efda {

class StandardColumns {
 public:
  StandardColumns() = default;

  // For rows that `ranges` has masked.
  StandardColumns(const Rows& rows, const Ranges& ranges);

  [[nodiscard]] std::size_t numbers() const { return numbers_.size(); }
  [[nodiscard]] std::size_t size() const { return numbers() + shares_.size(); }

  // Of a number's column: which numeric feature it is.
  [[nodiscard]] std::size_t feature(std::size_t column) const { return numbers_[column].feature; }

  // For masked rows. A missing number takes its mean, which is 0.
  [[nodiscard]] Grid<float> Apply(const Rows& rows) const;
  void ApplyToNumbers(const Rows& rows, Block block) const;

  // Takes how much each column says of the class.
  void SetImportance(std::span<const double> of_columns);

  // The share of the features, by importance, that a row lacks in a way that the sample's rows did
  // not: a column that is absent, a gap where there were none, a level that none had.
  [[nodiscard]] double Unfamiliar(const Rows& rows, std::size_t row) const;

  // Whether a row has a level that these rows never had, where new levels are rare, and the other's
  // had.
  [[nodiscard]] bool LacksLevel(std::span<const std::int32_t> levels,
                                const StandardColumns& other) const;

  void Describe(const Schema& schema, Tables& tables) const;

  [[nodiscard]] std::size_t bytes() const { return HeapBytes(numbers_, sources_, shares_); }

 private:
  // With u = (x - centre) * rate, the column is (u or asinh(u) - mean) * scale.
  struct Number {
    std::size_t feature = 0;
    bool is_bent = false;
    double centre = 0;
    double rate = 1;
    float mean = 0;
    float scale = 1;
  };

  // Of each numeric feature, and then of each categorical one.
  struct Source {
    double missing = 0;     // The share of the rows that lack it.
    double unseen = 0;      // The share whose level no other row has.
    double importance = 0;  // Its share of all.
    Indices columns;        // All that it gives.
    std::int32_t gap_column = kNone;
    std::vector<std::int32_t> level_columns;  // kNone for a rare level, and kUnseen.

    // Nearly every row has one of its indicators. A row with none would lie far from them all, so
    // it takes their means.
    bool is_covered = false;

    [[nodiscard]] std::size_t bytes() const { return HeapBytes(columns, level_columns); }
  };

  static Number Choose(ConstView numbers, std::size_t feature);
  void AddGapIndicators(const Rows& rows, const Ranges& ranges);
  void AddLevelIndicators(const Rows& rows);
  std::int32_t AddIndicator(Source& source, double share);
  void SetToMeans(const Source& source, Block event) const;
  void ApplyIndicators(const Rows& rows, Block block) const;

  [[nodiscard]] bool IsAbsent(const Rows& rows, std::size_t source) const;
  [[nodiscard]] static std::int32_t ColumnOf(const Source& source, std::int32_t level);

  std::vector<Number> numbers_;
  std::vector<Source> sources_;
  std::size_t numeric_sources_ = 0;
  std::vector<double> shares_;  // Of the rows for which each indicator holds.
};

}  // namespace efda
