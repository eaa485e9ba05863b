// A copy of a model while its portrait is painted, and the two parts of that work.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "charts/portrait.h"

namespace efda::charts {

class Study {
 public:
  Study(ModelState state, Batch rows);

  // Null if the model has no such table.
  [[nodiscard]] const Table* Find(const std::string& name, const std::string& feature = {}) const;

  // The place of a class among `shown`, or kNone.
  [[nodiscard]] std::int32_t PlaceOf(std::string_view name) const;

  Model model;
  Batch sample;
  Indices shown;  // The portrait's classes.

 private:
  std::map<std::pair<std::string, std::string>, Table> tables_;
};

// One of a model's outputs, with a row for each of the batch's. NaN for a row that it refuses.
Matrix OutputOf(Model& model, const Batch& batch, std::string_view output);

Scatter ScatterOf(Study& study);

inline constexpr std::size_t kCurvePoints = 64;
Curves CurvesOf(Study& study, const Feature& feature);

}  // namespace efda::charts
