// Mends a model's confidence online, from the labels of posteriors that it has served. Class k gets
// the score a log p + b s(log p) + c[k], where s(x) = -2 log(1 - x / 2) squashes the extreme odds
// of a model that trusts its assumptions too far. It starts as no change.
#pragma once

#include <span>

#include "engine/quality/served.h"
#include "numeric/arrays.h"
#include "numeric/kernels.h"

namespace efda {

class Recalibrator {
 public:
  // For a posterior that has its uncalibrated probabilities.
  void Learn(const Served& served, const kernels::Labels& label);

  void Scores(std::span<const float> uncalibrated, std::span<double> scores) const;

  // For classes that have moved: their biases start anew.
  void Regroup() { state_ = PickColumns(state_, {kOfLog, kOfSquashed}); }

  void Save(Arrays& arrays) const;
  void Load(std::size_t classes, Arrays& arrays);

 private:
  enum Field : std::uint8_t { kCurrent, kAverage, kSquares, kFields };
  enum Parameter : std::uint8_t { kOfLog, kOfSquashed, kBiases };

  void Score(Field field, std::span<const double> logs, std::span<double> scores) const;

  // Each parameter's distance from its start, with an average that is served, and AdaGrad's sum.
  Matrix state_{kFields, kBiases};
  std::size_t labels_ = 0;
};

}  // namespace efda
