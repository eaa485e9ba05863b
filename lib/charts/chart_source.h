// A copy of a model while its charts are computed, and the parts of that work.
#pragma once

#include <string_view>

#include "charts/model_charts.h"
#include "learn/marginals.h"

namespace efda::charts {

struct ChartSource {
  ChartSource(ModelState state, SampledEvents events);

  // The place of one of the model's classes among `shown`, or kNone.
  [[nodiscard]] std::int32_t PlaceOf(std::int32_t k) const;

  // The model's answers to a batch, as Curves::scores has them.
  Grid<float> Scores(const Batch& batch);

  // A categorical feature's levels, from the highest share in any class down. Only the first, if
  // the kind does not count them.
  [[nodiscard]] Indices CommonLevels(const Feature& feature, std::size_t most) const;

  Model model;
  Marginals marginals;
  Indices shown;  // The classes that are drawn, in rising order.

  // The same events. Each is of a class that the model has.
  SampledEvents sample;
  LabelledNumbers numbers;
};

// One of a model's outputs, with a row for each of the batch's. NaN for a row that it refuses.
Matrix OutputOf(Model& model, const Batch& batch, std::string_view output);

Scatter ScatterOf(ChartSource& source);

inline constexpr std::size_t kCurvePoints = 48;
inline constexpr std::size_t kDrawnLevels = 12;
Curves CurvesOf(ChartSource& source, const Feature& feature);

// Of texts, sparse vectors, and categories with more levels than are drawn.
std::vector<Terms> TermsOf(ChartSource& source, std::size_t most);

}  // namespace efda::charts
