// For learners that do something from time to time. They do it after exactly the 1st, 2nd, 3rd,
// 4th, 6th, 8th, 12th, ... labelled row, so that what they learn does not depend on how rows are
// batched.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#include "feature/rows.h"
#include "stats/moments.h"

namespace efda {

inline constexpr std::size_t kMostRows = 1'000'000'000'000'000;

// The first milestone above `count`.
inline std::size_t NextMilestone(std::size_t count) {
  if (count < 2) return count + 1;
  const std::size_t power = std::bit_floor(count);
  return count < power + power / 2 ? power + power / 2 : 2 * power;
}

inline bool IsMilestone(std::size_t count) {
  return count > 0 && NextMilestone(count - 1) == count;
}

// Notices a run of one class that chance cannot explain, as in a sorted file. `state` is two
// numbers that start at 0, and `weights` are the classes', with this row of class k counted.
inline bool IsInALongRun(std::span<double> state, std::span<const double> weights, std::int32_t k) {
  constexpr double kSurpriseNats = 15;
  const double share = weights[static_cast<std::size_t>(k)] / kernels::AbsoluteSum(weights);
  state[1] = state[0] == k ? state[1] - std::log(share) : 0;
  state[0] = k;
  return state[1] > kSurpriseNats;
}

// Cuts the rows into runs that end where `count`, which it advances, reaches `next(count)`. Calls
// `learn(rows, labels)` for each run that has a labelled row, with `count` already past it.
template <typename Next, typename Learn>
void ForEachRun(const Rows& rows, Labels labels, std::size_t& count, Next next, Learn learn) {
  for (std::size_t first = 0, end = 0; first < rows.size(); first = end) {
    const std::size_t before = count;
    for (const std::size_t goal = next(count); end < rows.size() && count < goal; ++end) {
      if (labels.classes[end] >= 0) ++count;
    }
    if (count > before) learn(rows.Slice(first, end - first), labels.Rows(first, end - first));
  }
}

}  // namespace efda
