// What a model said of one event, kept so that it can be judged when the label comes.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/scored.h"
#include "feature/vocabulary.h"
#include "stats/algebra.h"

namespace efda {

struct Served {
  static constexpr std::int16_t kMostProbable = -1;
  static constexpr std::int16_t kAbstained = -2;

  static Served Of(const Scored& scored, std::size_t row);

  // Takes what AppendTo() wrote from the front of `bytes`. The result lives in `storage`.
  static Served Take(std::string_view& bytes, std::vector<float>& storage);
  void AppendTo(std::string& bytes) const;

  // The class that has the place k here, as the model has its classes now.
  [[nodiscard]] std::int32_t ClassNow(std::int32_t k) const {
    if (k < 0 || classes == nullptr) return k;
    return std::cmp_less(k, classes->size()) ? (*classes)[static_cast<std::size_t>(k)] : kNone;
  }

  std::span<const float> probabilities;
  std::span<const float> uncalibrated;  // If they were recalibrated.
  double mean = NAN;                    // For a numeric label.
  std::int16_t decided = kMostProbable;

  // What the baselines said: the most frequent label so far, and the last.
  std::int16_t majority = kNone;
  std::int16_t last = kNone;

  const Places* classes = nullptr;  // If classes have moved since.
};

}  // namespace efda
