// A generalised linear model's coefficients, and the scores or predictions that they give.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "learn/glm/response.h"
#include "learn/scorer.h"

namespace efda {

// For the standardised numbers, and last for 1; then for each categorical feature's levels.
struct Coefficients {
  Matrix of_numbers;              // Scores x (numbers + 1).
  std::vector<Matrix> of_levels;  // Levels x scores.

  void AddLevels(std::span<const std::int32_t> levels, std::span<double> scores) const {
    for (std::size_t j = 0; j < of_levels.size(); ++j) {
      const auto level = static_cast<std::size_t>(levels[j]);  // None is huge.
      if (level < of_levels[j].rows()) kernels::AddScaled(1, of_levels[j][level], scores);
    }
  }

  [[nodiscard]] std::size_t bytes() const { return HeapBytes(of_numbers, of_levels); }
};

// `units` has each number's centre, and its scale. `squared_error` is that of recent predictions.
// `shape` knows where the classes' rows lie. It may be null, and so may `of_tokens`.
std::unique_ptr<Scorer> MakeGlmScorer(Matrix units, Coefficients coefficients, Response response,
                                      double squared_error, std::shared_ptr<const Scorer> shape,
                                      std::unique_ptr<Scorer> of_tokens);

}  // namespace efda
