// Each class's distribution of one feature that is never negative, for estimates that have no
// finite sufficient statistic. Values fall into at most 64 bins on a log scale, and each bin keeps
// its moments. Bins start 16 to an octave, and double in width when there would be too many, so the
// result does not depend on the order of the rows.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "numeric/heap_bytes.h"
#include "stats/moments.h"

namespace efda {

class Sketch {
 public:
  static constexpr std::size_t kBins = 64;

  // A class's values as weighted points: up to two a bin, with the bin's mean and variance.
  struct Points {
    std::vector<double> values;
    std::vector<double> weights;
  };

  void Grow(std::size_t classes);

  // Both take one column of the rows. After a negative value the sketch is empty for good.
  void Add(ConstView rows, std::size_t column, Labels labels);
  Cancellation Remove(ConstView rows, std::size_t column, Labels labels);

  void Merge(const Sketch& other, const Places& classes);
  void Regroup(const Places& classes);
  void Scale(double factor);

  [[nodiscard]] bool has_negative() const { return negatives_ > 0; }
  [[nodiscard]] bool has_fraction() const { return fractions_ > 0; }
  [[nodiscard]] double lowest() const { return lowest_.value; }
  [[nodiscard]] double highest() const { return highest_.value; }

  [[nodiscard]] std::vector<Points> ByClass() const;

  void Save(const std::string& prefix, Arrays& arrays) const;
  void Load(const std::string& prefix, Arrays& arrays);

  [[nodiscard]] std::size_t bytes() const { return HeapBytes(keys_) + HeapBytesOfAlike(cells_); }

 private:
  struct Cell {
    double weight = 0;
    double mean = 0;
    double scatter = 0;

    void Add(const Cell& other);
  };

  struct Extreme {
    double value = 0;
    std::size_t rows = 0;  // That have it.

    void Note(const Extreme& other, bool is_beyond);
  };

  void CountNegatives(std::size_t count);
  std::vector<Cell>& BinOf(std::uint64_t bits);
  void Coarsen();

  std::size_t classes_ = 0;
  int shift_ = 48;                   // A value's bin is its bits, without this many of the lowest.
  std::vector<std::uint64_t> keys_;  // In order.
  std::vector<std::vector<Cell>> cells_;  // For each key, one a class.

  std::size_t negatives_ = 0;  // Rows, at least. Counting stops once there are many.
  std::size_t fractions_ = 0;
  Extreme lowest_{1e300};
  Extreme highest_;
};

}  // namespace efda
