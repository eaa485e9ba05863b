// Fitted parameters: they turn rows into class scores, and never change.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "feature/rows.h"
#include "learn/table.h"
#include "numeric/matrix.h"

namespace efda {

// What some kinds can say of a row, beside its class scores.
enum class Output : std::uint8_t {
  kCoordinates,  // Along Fisher's directions.
  kPrediction,   // The mean and variance of a numeric label.
};

// Features and levels that arrived after the fit count as missing.
class Scorer {
 public:
  virtual ~Scorer() = default;

  // Adds log f(row | class) for its features, up to a term that is the same for every class.
  virtual void AddLogDensities(const Rows& rows, View<double> scores) const = 0;

  // A shortcut for when no other scorer adds to these scores: writes posteriors directly, and
  // returns the rows that it could not do. Nothing if it has no shortcut.
  [[nodiscard]] virtual std::optional<Indices> TryPosteriors(const Rows& /*rows*/,
                                                             std::span<const double> /*log_priors*/,
                                                             View<float> /*probabilities*/) const {
    return std::nullopt;
  }

  // A row of values for each row. Nothing if it has no such output.
  [[nodiscard]] virtual std::optional<Matrix> Compute(Output /*output*/,
                                                      const Rows& /*rows*/) const {
    return std::nullopt;
  }
};

}  // namespace efda
