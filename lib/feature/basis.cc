#include "feature/basis.h"

namespace efda {

ConstView Basis::Expand(ConstView rows, Matrix& storage) const {
  const View<double> expanded = storage.Reuse(rows.rows, size());
  for (std::size_t row = 0; row < rows.rows; ++row) {
    const std::span<const double> values = rows[row];
    std::ranges::transform(sources_, expanded[row].begin(),
                           [values](std::size_t source) { return values[source]; });
  }

  thread_local std::vector<double> values;
  values.resize(rows.rows);
  for (const auto& [column, function] : mapped_) {
    for (std::size_t row = 0; row < rows.rows; ++row) values[row] = expanded[row][column];
    function(values);
    for (std::size_t row = 0; row < rows.rows; ++row) expanded[row][column] = values[row];
  }
  return expanded;
}

}  // namespace efda
