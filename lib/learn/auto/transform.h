// From a row of any features to standard columns, which are finite, of about unit size and not far
// from normal. First comes a column for each number that varies. Then come indicators: of the
// commonest levels, and of the numbers that are often missing.
#pragma once

#include <cstdint>
#include <vector>

#include "learn/auto/kept_rows.h"
#include "learn/table.h"

namespace efda {

class Transform {
 public:
  // No standard value is farther from 0.
  static constexpr double kFarthest = 30;

  Transform() = default;
  explicit Transform(const KeptRows& sample);

  [[nodiscard]] std::size_t numbers() const { return numbers_.size(); }
  [[nodiscard]] std::size_t columns() const { return numbers_.size() + indicators_.size(); }

  // A missing number takes the value that the row's other numbers predict.
  void Apply(const Rows& rows, View<double> standard) const;
  [[nodiscard]] Matrix Apply(const Rows& rows) const;

  // The share of the columns that are such predictions, for one row.
  [[nodiscard]] double GuessedShare(const Rows& row) const;

  void Describe(const Schema& schema, Tables& tables) const;
  void Save(Arrays& arrays) const;
  void Load(const Shape& shape, Arrays& arrays);

 private:
  // With u = (x - centre) * rate, the column is (u or asinh(u) - mean) * scale.
  struct Number {
    std::size_t feature = 0;
    bool bent = false;
    double centre = 0;
    double rate = 1;
    double mean = 0;
    double scale = 1;
  };

  // With a level of kNone, `feature` is a number.
  struct Indicator {
    std::size_t feature = 0;
    std::int32_t level = kNone;
  };

  // For values in order, of which some differ.
  static Number Choose(std::size_t feature, std::span<const double> values);

  void AddNumbers(const KeptRows& sample);
  void AddLevels(const KeptRows& sample);
  void Standardise(std::span<const double> numbers, std::span<double> standard) const;
  void FillGaps(std::span<double> standard) const;

  std::vector<Number> numbers_;
  std::vector<Indicator> indicators_;
  Matrix precision_;  // Of the numbers' columns, over all classes.
};

}  // namespace efda
