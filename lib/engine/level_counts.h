// How many learned rows have each level of each categorical feature, so that a level's name can go
// with its last row.
#pragma once

#include <vector>

#include "feature/encoder.h"
#include "learn/learner.h"
#include "numeric/arrays.h"
#include "numeric/heap_bytes.h"

namespace efda {

class LevelCounts {
 public:
  // For the labelled rows. A sign of -1 takes them back.
  void Count(const Tile& tile, double sign);

  // For the levels that another model's rows have, which are never taken back.
  void Keep(const Alignment& alignment);

  // Those that Count() has left without rows.
  void EraseUnused(Schema& schema);

  [[nodiscard]] std::size_t bytes() const { return HeapBytes(rows_); }

  void Save(const Schema& schema, Arrays& arrays) const;
  void Load(const Schema& schema, Arrays& arrays);

 private:
  double& RowsOf(std::size_t column, std::size_t level);

  std::vector<std::vector<double>> rows_;
  std::vector<std::pair<std::size_t, std::size_t>> unused_;
};

}  // namespace efda
