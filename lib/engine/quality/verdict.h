// One served posterior, set against one class of its label.
#pragma once

#include <cstdint>

#include "engine/quality/served.h"
#include "numeric/kernels.h"

namespace efda {

struct Verdict {
  // Bins of the second of two probabilities, and the lowest that one holds.
  static constexpr std::int32_t kRanks = 2048;
  static std::int32_t Rank(float first, float second);
  static double LowestOf(std::size_t rank);

  // `label` has one row, or one for each class of a soft label.
  static Verdict Of(const Served& served, const kernels::Labels& label, std::size_t part);

  // For the labelled ones among events of one row each, without their baselines. Valid until the
  // next call.
  static std::span<Verdict> OfAll(const Scored& scored, const kernels::Labels& labels);

  double weight = 0;
  double loss = 0;  // In nats, with probabilities clipped at 1e-15; or a numeric label's error.
  double squared_error = 0;
  float confidence = 0;  // The highest probability.

  std::int32_t truth = kNone;    // None for a numeric label.
  std::int32_t decided = kNone;  // Or Served::kAbstained.
  std::int32_t rank = kNone;     // None unless there were two classes.

  bool is_first = true;   // Of its event.
  bool is_known = false;  // The class was known when it was scored; or there was a prediction.
  bool top_is_right = false;
  bool majority_is_right = false;
  bool last_is_right = false;
};

}  // namespace efda
