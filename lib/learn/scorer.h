// Fitted parameters: they turn rows into class scores.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "feature/rows.h"
#include "learn/table.h"
#include "numeric/heap_bytes.h"
#include "numeric/matrix.h"

namespace efda {

// What some kinds can say of a row, beside its class scores.
enum class Output : std::uint8_t {
  kCoordinates,  // Along Fisher's directions.
  kPrediction,   // The mean and variance of a numeric label.
};

// The two classes whose log-odds are to be explained.
struct Contest {
  std::size_t winner = 0;
  std::size_t rival = 0;
};

// What one row's features add to a contest's log-odds.
struct Evidence {
  std::span<double> of_numbers;
  std::span<double> of_levels;
  std::span<double> of_tokens;  // For each of the row's.
  double variance = 0;          // Of their sum, as an estimate. NaN if it is not known.
};

// How far one row lies from a class: about chi-squared on `freedom` degrees, for a row of that
// class.
struct Deviance {
  double value = 0;
  double freedom = 0;

  Deviance& operator+=(const Deviance& other) {
    value += other.value;
    freedom += other.freedom;
    return *this;
  }
};

// Features and levels that arrived after the fit count as missing.
class Scorer {
 public:
  virtual ~Scorer() = default;

  // The heap memory that it holds now. A table of tokens counts as its learner's.
  [[nodiscard]] virtual std::size_t bytes() const = 0;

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

  // Adds the evidence of one row, if its scores are a sum over features. If not it adds only that
  // of its tokens and returns false. It is then explained by scoring other rows, which start from
  // the classes' means and have no tokens.
  virtual bool Explain(const Rows& /*row*/, Contest /*contest*/, Evidence& /*evidence*/) const {
    return false;
  }

  // Writes class k's mean of each numeric feature that it knows.
  virtual void Locate(std::size_t /*k*/, std::span<double> /*numbers*/) const {}

  // Over those of its features that the one row has.
  [[nodiscard]] virtual Deviance Deviate(const Rows& row, std::size_t k) const = 0;
};

}  // namespace efda
