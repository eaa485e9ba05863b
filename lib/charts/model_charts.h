// What a model has learned, as things to draw. They are computed from a copy of the model, so that
// the work can be done on another thread and changes nothing.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "charts/axis.h"
#include "charts/sample.h"

namespace efda::charts {

// Sampled events along the first two of Fisher's directions, or along the only one.
struct Scatter {
  std::string absence;  // Why there is nothing to draw, if so.
  bool is_own = true;   // If not, the directions are of an LDA of other sampled events.
  std::vector<double> shares;
  Matrix points;
  Places classes;  // Of each point, among those that are drawn. kNone for any other class.
  Matrix centres;  // A row for each class that is drawn, if they are known.
};

// One feature. Each matrix has a row for each class that is drawn, or none, and a column for each
// value or level.
struct Curves {
  std::string feature;
  std::string type;
  Axis axis;
  std::vector<std::string> levels;
  std::size_t all_levels = 0;

  Grid<float> densities;
  bool is_fitted = true;  // If not, the densities are each class's shares of sampled events.

  // Log posteriors, for an event that has only this feature. For a numeric label, the predicted
  // mean.
  Grid<float> scores;
};

// Some words, ids or sparse entries of one feature.
struct Terms {
  std::string feature;
  std::vector<std::string> texts;
  Grid<float> scores;  // Classes x texts: log posteriors, for an event that has only that one.
};

struct ModelCharts {
  std::string absence;  // Why there is nothing to draw, if so.
  std::uint64_t learned = 0;
  std::vector<std::string> classes;  // The heaviest, in the model's order.
  std::size_t all_classes = 0;
  Scatter scatter;
  std::vector<Curves> features;  // The first numeric and categorical ones.
  std::size_t all_features = 0;  // Of those two types.
  std::vector<Terms> terms;
};

// All that the charts need. Making it costs as much as a checkpoint.
struct ModelCopy {
  ModelCopy(const Model& model, SampledEvents events);

  std::optional<ModelState> state;  // Nothing for a model that is too large.
  SampledEvents sample;
};

struct ChartLimits {
  std::size_t features = 0;
  std::size_t curves = 0;  // Features x classes. Terms get as much room again.
};

ModelCharts ChartsOf(ModelCopy copy, const ChartLimits& limits);

}  // namespace efda::charts
