// What the operations that all statistics share take and give: add, remove, merge and scale.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "numeric/matrix.h"

namespace efda {

// Where each class, column or level of some statistics goes in others. Several classes may go to
// one, and a negative place drops one.
using Places = std::vector<std::int32_t>;

// 0, 1, ... count - 1.
Places SamePlaces(std::size_t count);

// One more than the highest place.
std::size_t CountOf(const Places& places);

// Adds each value of `source` to `target`, at its row's and its column's places.
void AddAt(ConstView source, const Places& rows, const Places& columns, View<double> target);

// Adds up the rows, or the columns, that share a place.
Matrix RegroupRows(ConstView source, const Places& places);
Matrix RegroupColumns(ConstView source, const Places& places);

// Forgetting stops here, so that what has had a row always has a weight.
inline constexpr double kLeastWeight = 1e-100;

// Both multiply by a factor above 0. A sum that becomes too small for a normal double is 0.
void ScaleWeights(double factor, std::span<double> weights);
void ScaleSums(double factor, std::span<double> sums);

// By what factor a removal has raised the rounding errors of sums, relative to what is left of
// them. Infinite where nothing can be trusted.
struct Cancellation {
  double pooled = 1;  // Of sums of squares over all classes, as after a wild outlier.
  double any = 1;     // Of any sum.

  void Note(double before, double after) { any = std::max(any, Factor(before, after)); }
  void NotePooled(double before, double after) {
    pooled = std::max(pooled, Factor(before, after));
    Note(before, after);
  }
  void Note(const Cancellation& other) {
    pooled = std::max(pooled, other.pooled);
    any = std::max(any, other.any);
  }

  static double Factor(double before, double after) {
    return after >= before ? 1 : after > 0 ? before / after : HUGE_VAL;
  }
};

// Takes `amount` from a sum that is never negative.
inline void Deduct(double amount, double& sum, Cancellation& cancellation) {
  cancellation.Note(sum, sum - amount);
  sum = std::max(sum - amount, 0.0);
}

}  // namespace efda
