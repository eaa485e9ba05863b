#include "feature/counter.h"

#include <cmath>

namespace efda {

bool CountsEvents(ConstView column, std::span<const Stamp> stamps) {
  constexpr std::size_t kFewestRows = 16;
  constexpr double kFastestUnevenPace = 10;
  if (column.rows < kFewestRows) return false;

  const double pace = (column[column.rows - 1][0] - column[0][0]) /
                      (stamps.back().position - stamps.front().position);
  for (std::size_t row = 1; row < column.rows; ++row) {
    const double step = column[row][0] - column[row - 1][0];
    const double events = stamps[row].position - stamps[row - 1].position;
    if (events == 0) continue;
    if (step < 1 || step != std::floor(step)) return false;
    if (pace > kFastestUnevenPace && step != pace * events) return false;
  }
  return pace > 0 && column[0][0] == std::floor(column[0][0]);
}

}  // namespace efda
