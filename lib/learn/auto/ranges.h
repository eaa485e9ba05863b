// Where each numeric feature's values have lain. A value far beyond that is not a measurement that
// any expert could judge, as when a dead sensor sends 9999, so it counts as missing. So does every
// value of a column that only counts the events.
#pragma once

#include <vector>

#include "feature/rows.h"
#include "numeric/heap_bytes.h"

namespace efda {

// At most `most` of a column's values, from rows spread evenly, in rising order.
std::vector<double> Quantiles(ConstView numbers, std::size_t column, std::size_t most);

class Ranges {
 public:
  Ranges() = default;

  // For rows in the order of their events.
  Ranges(ConstView numbers, std::span<const Stamp> stamps);

  // Makes room for a row that must not count as missing.
  void Include(std::span<const double> numbers);

  // The rows with those values missing, in `storage` if any are.
  [[nodiscard]] Rows Masked(const Rows& rows, Matrix& storage) const;

  [[nodiscard]] bool IsCounter(std::size_t column) const {
    return floors_[column] > ceilings_[column];
  }

  // Whether the rows had a value so far out, and had it often: a code for a missing value.
  [[nodiscard]] bool HasSentinel(std::size_t column) const { return sentinels_[column]; }

  // False if a value lies outside these rows' range, and within the other's: clearly outside,
  // unless
  // that range lacks part of the other's bulk.
  [[nodiscard]] bool Covers(std::span<const double> numbers, const Ranges& other) const;

  [[nodiscard]] std::size_t bytes() const {
    return HeapBytes(lowest_, highest_, bulks_, floors_, ceilings_);
  }

 private:
  void AddColumn(ConstView numbers, std::span<const Stamp> stamps);

  std::vector<double> lowest_;
  std::vector<double> highest_;
  std::vector<std::pair<double, double>> bulks_;  // Where all but a few values lie.
  std::vector<double> floors_;                    // Values beyond these two count as missing.
  std::vector<double> ceilings_;
  std::vector<bool> sentinels_;
};

}  // namespace efda
