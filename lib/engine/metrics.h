// How good posteriors were, judged by the labels that came with them.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>

#include "engine/scored.h"

namespace efda {

class Metrics {
 public:
  // `truth` is the event's class, or negative if that was not known when it was scored. Such an
  // event is an error, and is left out of the log loss and the calibration error.
  void Add(std::span<const float> probabilities, std::int32_t truth, double weight,
           std::optional<std::size_t> decided = std::nullopt);

  // The same for a further class of an event with a soft label, which is not counted again.
  void AddShare(std::span<const float> probabilities, std::int32_t truth, double weight,
                std::optional<std::size_t> decided);

  [[nodiscard]] std::uint64_t events() const { return events_; }

  // Each is NaN while it has no events. An event without a prediction is an error.
  [[nodiscard]] double Accuracy() const { return correct_ / weight_; }

  // In nats, with probabilities clipped at 1e-15.
  [[nodiscard]] double LogLoss() const { return loss_ / known_weight_; }

  // The expected calibration error of the most probable class, over 10 bins of equal width.
  [[nodiscard]] double CalibrationError() const;

 private:
  std::uint64_t events_ = 0;
  double weight_ = 0;
  double known_weight_ = 0;
  double correct_ = 0;
  double loss_ = 0;
  std::array<double, 10> overconfidence_{};  // By bin: the sum of confidence - correctness.
};

// The same for a numeric label. An event that had no prediction is only counted.
class RegressionMetrics {
 public:
  void Add(double predicted, double truth, double weight);

  [[nodiscard]] std::uint64_t events() const { return events_; }
  [[nodiscard]] double RootMeanSquaredError() const { return std::sqrt(squared_ / weight_); }
  [[nodiscard]] double MeanAbsoluteError() const { return absolute_ / weight_; }

 private:
  std::uint64_t events_ = 0;
  double weight_ = 0;
  double squared_ = 0;
  double absolute_ = 0;
};

}  // namespace efda
