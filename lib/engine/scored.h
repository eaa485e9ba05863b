// What a model says of events.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "numeric/matrix.h"

namespace efda {

// The first class of highest probability. Nothing until two classes are known.
inline std::optional<std::size_t> Prediction(std::span<const float> probabilities) {
  if (probabilities.size() < 2) return std::nullopt;
  return std::ranges::max_element(probabilities) - probabilities.begin();
}

// Further values for each row.
struct Extra {
  enum class Columns : std::uint8_t {
    kClasses,     // scores and log_posteriors.
    kAxes,        // coordinates.
    kPrediction,  // prediction: a numeric label's mean and variance.
  };

  const char* name;
  Columns columns;
  Matrix values;
};

// Consecutive accepted rows that were scored with the same parameters. Valid during the call.
struct Scored {
  std::span<const std::size_t> rows;     // Their places in the batch.
  std::span<const std::string> classes;  // None, for a numeric label.
  View<const float> probabilities;       // Rows x classes.
  std::uint64_t learned = 0;             // The labelled events that the parameters cover.

  // The rest is empty unless the model's policy asks for it.
  std::span<const std::uint32_t> decisions;  // In place of the most probable class.
  View<const std::uint32_t> top;             // Each row's most probable classes, in order.
  std::span<const Extra> extras;

  // The class that is decided on. Nothing until two classes are known.
  [[nodiscard]] std::optional<std::size_t> Decided(std::size_t row) const {
    return decisions.empty() ? Prediction(probabilities[row]) : decisions[row];
  }
};

using Sink = std::function<void(const Scored&)>;

}  // namespace efda
