// How a learner shows itself: matrices with a name, and names for their rows and columns.
#pragma once

#include <string>
#include <vector>

#include "numeric/matrix.h"

namespace efda {

struct Table {
  std::string name;
  std::string feature;  // Empty if it is about the whole model.
  std::vector<std::string> rows;
  std::vector<std::string> columns;
  Matrix values;     // NaN where there is no estimate.
  std::string text;  // In place of all three.
};

using Tables = std::vector<Table>;

// Of one row.
inline Table ValueTable(std::string name, std::vector<std::string> columns,
                        const std::vector<double>& values) {
  return {std::move(name), {}, {"value"}, std::move(columns), RowOf(values)};
}

// Of Fisher's directions.
inline std::vector<std::string> AxisNames(std::size_t count) {
  std::vector<std::string> names(count, "LD");
  for (std::size_t i = 0; i < count; ++i) names[i] += std::to_string(i + 1);
  return names;
}

}  // namespace efda
