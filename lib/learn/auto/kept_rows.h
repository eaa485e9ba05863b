// Labelled rows as they came, each with its weight. An unseen level is kept as missing.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "feature/rows.h"
#include "feature/schema.h"
#include "stats/algebra.h"
#include "stats/moments.h"

namespace efda {

// One row, and one class's share of its weight.
struct Example {
  Rows row;
  std::size_t k = 0;
  double weight = 1;
};

inline Example ExampleAt(const Rows& rows, Labels labels, std::size_t row) {
  return {rows.Slice(row, 1), static_cast<std::size_t>(labels.classes[row]), labels.weight(row)};
}

// Of two single rows. A feature that only one of them has must be missing there.
bool AreSame(const Rows& left, const Rows& right);

class KeptRows {
 public:
  [[nodiscard]] std::size_t size() const { return classes_.size(); }
  [[nodiscard]] Rows rows() const { return {numbers_, levels_, /*may_have_gaps=*/true}; }
  [[nodiscard]] Labels labels() const { return {classes_, weights_}; }
  [[nodiscard]] Example operator[](std::size_t row) const {
    return ExampleAt(rows(), labels(), row);
  }

  // Adds features, which the rows so far lack.
  void Widen(const Shape& shape);

  // A place of size() appends.
  void Put(std::size_t place, const Example& example);
  void Append(const Example& example) { Put(size(), example); }

  // The chosen rows, in that order.
  [[nodiscard]] KeptRows Pick(const Indices& chosen) const;

  // At most `count` rows, spread evenly.
  [[nodiscard]] KeptRows Thinned(std::size_t count) const;

  // The last row with these values and this class.
  [[nodiscard]] std::optional<std::size_t> Find(const Example& example) const;

  // Leaves that row out. False if there is none.
  bool Remove(const Example& example);

  void Clear();
  void Scale(double factor) { ScaleWeights(factor, weights_); }
  void ScaleClasses(std::span<const double> factors);
  void Regroup(const Places& classes);

  // Every row is stored with all the features of `shape`.
  void Save(const std::string& prefix, const Shape& shape, Arrays& arrays) const;
  void Load(const std::string& prefix, const Shape& shape, std::size_t most_rows, Arrays& arrays);

 private:
  Matrix numbers_;
  Grid<std::int32_t> levels_;
  std::vector<std::int32_t> classes_;
  std::vector<double> weights_;
};

}  // namespace efda
