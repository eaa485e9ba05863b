// Labelled rows as they came, each with its weight and its event's stamp.
#pragma once

#include <vector>

#include "feature/encoder.h"
#include "numeric/archive.h"
#include "stats/moments.h"

namespace efda {

class Examples {
 public:
  [[nodiscard]] std::size_t size() const { return classes_.size(); }
  [[nodiscard]] Rows rows() const { return {numbers_, levels_, has_gaps_}; }
  [[nodiscard]] Labels labels() const { return {classes_, weights_}; }
  [[nodiscard]] std::span<const Stamp> stamps() const { return stamps_; }
  [[nodiscard]] Tile tile() const {
    return {.rows = rows(), .labels = labels(), .stamps = stamps_};
  }

  // Adds features, which the rows so far lack.
  void Widen(const Shape& shape);

  // Takes a labelled row, with its weight times `factor`.
  void Append(const Tile& tile, std::size_t row, double factor = 1);
  void Clear();

  // The chosen rows, in that order.
  [[nodiscard]] Examples Pick(const Indices& chosen) const;

  // Moves the classes, and returns the rows whose class is not dropped.
  Indices Regroup(const Places& classes);

  void Store(const Archive& archive, const Schema& schema);

  [[nodiscard]] std::size_t bytes() const {
    return HeapBytes(numbers_, levels_, classes_, weights_, stamps_);
  }

 private:
  void Reserve(std::size_t rows);

  Matrix numbers_;
  Grid<std::int32_t> levels_;
  bool has_gaps_ = false;
  std::vector<std::int32_t> classes_;
  std::vector<double> weights_;
  std::vector<Stamp> stamps_;
};

// Equal for rows whose values are equal, apart from the missing ones.
std::uint64_t HashOf(const Rows& rows, std::size_t row);

}  // namespace efda
