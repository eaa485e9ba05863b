// A numeric feature's density in each class of a portrait, from the tables that its model shows.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "charts/study.h"

namespace efda::charts {

struct Density {
  std::function<std::vector<double>(std::span<const double> values)> at;
  double low = 0;  // Nearly all of it lies between these. NaN if it has no estimate.
  double high = 0;
};

struct Densities {
  std::string type;  // With a family that was chosen from the data spelt out.
  bool is_whole = false;
  std::vector<Density> of_classes;  // None if the kind does not model this feature.
};

Densities DensitiesOf(const Study& study, const Feature& feature);

}  // namespace efda::charts
