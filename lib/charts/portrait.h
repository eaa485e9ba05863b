// What a model has learned, as things to draw. It is painted from a copy of the model, so that the
// work can be done on another thread and changes nothing.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/model.h"

namespace efda::charts {

// Sampled events along the first two of Fisher's directions, or along the only one.
struct Scatter {
  std::string absence;  // Why there is nothing to draw, if so.
  bool is_own = true;   // If not, the directions are of an LDA of other sampled events.
  std::vector<double> shares;
  Matrix points;
  Places classes;  // Of each point, among the portrait's. kNone for any other class.
  Matrix centres;  // A row for each of the portrait's classes, if they are known.
};

// One feature. Each matrix has a row for each of the portrait's classes, or none, and a column for
// each value or level.
struct Curves {
  std::string feature;
  std::string type;
  std::vector<double> values;
  bool is_whole = false;
  std::vector<std::string> levels;

  Matrix densities;
  bool is_fitted = true;  // If not, the densities are histograms of the sample.

  // Of the class against all others, for an event that has only this feature. For a numeric label,
  // the predicted mean.
  Matrix log_odds;
};

struct Portrait {
  static constexpr std::size_t kClasses = 8;

  std::string absence;  // Why there is nothing to draw, if so.
  std::uint64_t learned = 0;
  std::vector<std::string> classes;  // The heaviest, in the model's order.
  std::size_t all_classes = 0;
  Scatter scatter;
  std::vector<Curves> features;  // The first.
  std::size_t all_features = 0;
};

// All that painting needs. Making it costs as much as a checkpoint.
struct Sitting {
  Sitting(const Model& model, Batch rows);

  std::optional<ModelState> state;  // Nothing for a model that is too large.
  Batch sample;
};

Portrait Paint(Sitting sitting, std::size_t most_features);

}  // namespace efda::charts
