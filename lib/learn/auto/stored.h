// For storing state whose size varies, and for checking it as it is loaded.
#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "numeric/arrays.h"

namespace efda {

inline constexpr double kMostStoredWeight = 1e40;

// Stored arrays are finite, so this stands for a missing number.
inline constexpr double kStoredGap = 1e300;

inline void Require(bool is_possible) {
  if (!is_possible) throw Error(Cause::kInvalid, "no events could give these experts");
}

inline std::size_t IndexBelow(std::size_t count, double stored) {
  Require(stored >= 0 && stored < static_cast<double>(count));
  return static_cast<std::size_t>(stored);
}

// A matrix whose number of rows is stored with it.
inline void PutRows(const std::string& name, Matrix matrix, Arrays& arrays) {
  arrays.PutCounts(name + "/count", {matrix.rows()});
  arrays.Put(name, std::move(matrix));
}

inline Matrix TakeRows(const std::string& name, std::size_t most_rows, std::size_t columns,
                       Arrays& arrays) {
  return arrays.Take(name, arrays.TakeCounts(name + "/count", {most_rows})[0], columns);
}

// Both call `visit` with the arrays whose names have this prefix, without it.
template <typename Visit>
void SavePart(const std::string& prefix, Arrays& arrays, Visit visit) {
  Arrays own;
  visit(own);
  arrays.PutAll(prefix, std::move(own));
}

template <typename Visit>
void LoadPart(const std::string& prefix, Arrays& arrays, Visit visit) {
  Arrays own = arrays.TakeAll(prefix);
  visit(own);
  Require(own.all().empty());
}

// One row of values that cannot be negative.
inline std::vector<double> TakeWeights(const std::string& name, std::size_t count, Arrays& arrays) {
  const Matrix stored = arrays.TakeNonNegative(name, 1, count);
  Require(std::ranges::all_of(stored[0], [](double x) { return x <= kMostStoredWeight; }));
  return {stored[0].begin(), stored[0].end()};
}

}  // namespace efda
