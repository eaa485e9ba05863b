#include "numeric/arrays.h"

#include <cmath>

#include "base/error.h"

namespace efda {

Matrix Arrays::Take(const std::string& name, std::size_t rows, std::size_t columns) {
  auto entry = matrices_.extract(name);
  if (entry.empty() || entry.mapped().rows() != rows || entry.mapped().columns() != columns) {
    throw Error(Cause::kInvalid, "the statistics lack {} of {} x {}", name, rows, columns);
  }
  if (!std::ranges::all_of(entry.mapped().values(), [](double x) { return std::isfinite(x); })) {
    throw Error(Cause::kInvalid, "the statistics' {} are not finite", name);
  }
  return std::move(entry.mapped());
}

Matrix Arrays::TakeNonNegative(const std::string& name, std::size_t rows, std::size_t columns) {
  Matrix matrix = Take(name, rows, columns);
  if (std::ranges::any_of(matrix.values(), [](double x) { return x < 0; })) {
    throw Error(Cause::kInvalid, "the statistics' {} are negative", name);
  }
  return matrix;
}

}  // namespace efda
