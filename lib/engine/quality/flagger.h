// Flags a given share of the events: those whose probability is highest among the recent ones.
#pragma once

#include <cstdint>

#include "numeric/arrays.h"
#include "numeric/heap_bytes.h"

namespace efda {

class Flagger {
 public:
  // Counts an event, and decides on it. Events of one probability share what is left in turn.
  bool Take(float probability, double share);

  // The probability from which it flags. Infinite while it has seen no event.
  [[nodiscard]] double Threshold(double share) const;

  [[nodiscard]] std::size_t bytes() const { return HeapBytes(counts_); }

  void Save(Arrays& arrays) const;
  void Load(Arrays& arrays);

 private:
  void Recount();

  Matrix counts_;      // One row, by Verdict::Rank().
  double credit_ = 0;  // Towards the next flag at the threshold.

  // These follow from the counts: the threshold's rank, the events above it, and all of them.
  std::size_t rank_ = 0;
  double above_ = 0;
  double total_ = 0;
};

}  // namespace efda
