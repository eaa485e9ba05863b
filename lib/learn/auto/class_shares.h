// The classes' shares among events, when some labels have not come yet. If one class is reported
// sooner than another, the labels so far overstate it. By Little's law, as many of a class's labels
// are on their way as come within its mean delay, so those are counted too.
#pragma once

#include <vector>

#include "feature/encoder.h"
#include "learn/forgetting.h"
#include "numeric/archive.h"
#include "numeric/heap_bytes.h"
#include "stats/algebra.h"

namespace efda {

// How far a stream has come, in events that have a label or an id.
struct Progress {
  double position = 0;
  double pending = 0;  // Those that have had no label.
};

class ClassShares {
 public:
  explicit ClassShares(const Forgetting& forgetting) : forgetting_(forgetting) {}

  // `sign` is 1, or -1 to take the label back.
  void Count(const Tile& tile, std::size_t row, double sign);

  // For a label or a correction that came so many events after it.
  void CountDelay(std::size_t k, double delay);

  // So many events of class k that are known only by their number, at the moment of `stamp`.
  void Assume(std::size_t k, double weight, double events, const Stamp& stamp);
  void Regroup(const Places& classes) { totals_ = RegroupRows(totals_, classes); }

  // Its labelled events, less what either half-life has forgotten of them.
  [[nodiscard]] double events() const;
  [[nodiscard]] double events(std::size_t k) const;

  // The longest mean delay of any class.
  [[nodiscard]] double LongestDelay() const;

  // For a stream of this length, of which so many events are pending.
  [[nodiscard]] std::vector<double> Priors(std::size_t classes, Progress stream) const;

  void Store(const Archive& archive, const Shape& shape);

  [[nodiscard]] std::size_t bytes() const { return HeapBytes(totals_); }

 private:
  enum Total : std::uint8_t { kWeight, kEvents, kLabels, kDelays, kSquaredDelays, kTotals };

  std::span<double> TotalsOf(std::size_t k);
  void Advance(const Stamp& stamp);
  [[nodiscard]] std::vector<double> MeanDelays() const;

  Forgetting forgetting_;
  Matrix totals_{0, kTotals};
  Stamp latest_{-1e30, -1e30};  // At which weights and events are counted.
};

}  // namespace efda
