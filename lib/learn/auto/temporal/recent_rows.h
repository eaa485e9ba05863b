// The nearest of the last few hundred labelled events, the later the more. It has columns of its
// own, and measures distances by how far an event lies from the one of its class before it.
#pragma once

#include <optional>

#include "learn/auto/columns.h"
#include "learn/auto/examples.h"
#include "learn/auto/kernel_density.h"
#include "learn/auto/training.h"

namespace efda {

class RecentRows {
 public:
  // Each of the kernels' widths; the distance from each class's recent mean; and for the last
  // event's class, how near that event is.
  static constexpr std::size_t kOutputs = KernelDensity::kWidths + 2;

  [[nodiscard]] std::size_t size() const { return window_.size(); }
  void Follow(const Tile& tile, std::size_t row) { window_.Append(tile, row); }

  // Moves the window on.
  void Refresh();

  // Each event may use the rows up to its entry of `ends`. For each output in turn, writes log
  // posteriors up to a constant. False if it has nothing to go by.
  bool Score(const Schema& schema, const Rows& rows, const Indices& ends, Block scores);

  // Starts anew, if it has any of these events.
  void Forget(const Tile& tile);

  void Store(const Archive& archive, const Schema& schema);

  [[nodiscard]] std::size_t bytes() const { return HeapBytes(window_, fit_); }

 private:
  struct Fit {
    explicit Fit(const Tile& rows);
    [[nodiscard]] Grid<float> Whitened(const Rows& rows) const;

    Ranges ranges;
    StandardColumns columns;
    Indices strongest;
    Whitener whitener;
    KernelDensity points;

    [[nodiscard]] std::size_t bytes() const {
      return HeapBytes(ranges, columns, strongest, whitener, points);
    }
  };

  Examples window_;
  std::size_t fitted_ = 0;     // The rows from which the fit is made.
  std::size_t refreshed_ = 0;  // The rows at the last refresh.
  std::optional<Fit> fit_;
};

}  // namespace efda
