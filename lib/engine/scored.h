// What a model says of events.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "numeric/matrix.h"

namespace efda {

// The first class of highest probability. Nothing until two classes are known.
inline std::optional<std::size_t> Prediction(std::span<const float> probabilities) {
  if (probabilities.size() < 2) return std::nullopt;
  return std::ranges::max_element(probabilities) - probabilities.begin();
}

// Further values for each row.
struct Extra {
  std::string_view name;
  Matrix values;
  std::vector<std::string> columns;
  bool by_class = false;  // In place of named columns.
};

// The one extra of a numeric label: its mean and variance.
inline constexpr std::string_view kPredictionExtra = "prediction";

// What one word, category or other token adds to a row's explanation.
struct Term {
  std::string_view feature;
  std::string text;
  double contribution = 0;
};

// Consecutive accepted rows that were scored with the same parameters. Valid during the call.
struct Scored {
  std::span<const std::size_t> rows;     // Their places in the batch.
  std::span<const std::string> classes;  // None, for a numeric label.
  View<const float> probabilities;       // Rows x classes.
  std::uint64_t learned = 0;             // The labelled events that the parameters cover.

  // The events came before, and this is what they were served then.
  bool is_repeat = false;

  // The rest is empty unless the model's policy asks for it.
  // A decision is in place of the most probable class. One past the last class abstains.
  std::span<const std::uint32_t> decisions;
  View<const std::uint32_t> top;  // Each row's most probable classes, in order.
  std::span<const Extra> extras;
  View<const float> uncalibrated;            // The probabilities before recalibration.
  std::span<const std::vector<Term>> terms;  // For each row, with an explanation.
};

using Sink = std::function<void(const Scored&)>;

}  // namespace efda
