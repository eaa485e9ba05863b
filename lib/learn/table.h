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
  Matrix values;  // NaN where there is no estimate.
};

using Tables = std::vector<Table>;

}  // namespace efda
