// Scores rows under a policy, for one fit of a model.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/scored.h"
#include "engine/subject.h"

namespace efda {

class Reporter {
 public:
  Reporter() = default;
  Reporter(const Subject& subject, const Policy& policy, const Predictor& predictor);

  [[nodiscard]] std::span<const double> log_priors() const { return log_priors_; }

  struct Turn {
    std::uint64_t& draws;    // A draw depends on the seed and on this, which it advances.
    bool is_served = false;  // The rows are the stream's, of which a share is flagged.
  };

  // Completes `scored`, which has its rows, classes and count, and hands it on. The first three
  // arguments are the constructor's.
  void Report(const Subject& subject, const Policy& policy, const Predictor& predictor,
              const Rows& rows, Matrix densities, Scored scored, Turn turn, const Sink& sink) const;

 private:
  // What a decision costs beyond the usual 1, or 0 if it is right.
  struct Surcharge {
    std::size_t truth;
    std::size_t decided;
    double amount;
  };

  [[nodiscard]] std::uint32_t Cheapest(std::span<const float> probabilities) const;

  [[nodiscard]] Grid<float> Recalibrate(const Predictor& predictor, Matrix& scores) const;

  std::vector<double> log_priors_;
  std::optional<Recalibrator> recalibrator_;  // As it was at the fit.
  std::vector<Surcharge> surcharges_;
};

}  // namespace efda
