#include "engine/quality/verdict.h"

#include <bit>

#include <absl/container/flat_hash_map.h>

namespace efda {
namespace {

// 32 bins to each halving of the smaller probability, from a half down.
std::int32_t Rank(float first, float second) {
  constexpr std::int32_t kHalf = Verdict::kRanks / 2;
  const auto bits = [](float value) { return std::bit_cast<std::int32_t>(std::abs(value)) >> 18; };
  const std::int32_t steps = std::clamp(bits(0.5F) - bits(std::min(first, second)), 0, kHalf - 1);
  return second > first ? kHalf + steps : kHalf - 1 - steps;
}

Verdict OfNumber(double predicted, double truth, double weight) {
  const bool is_known = std::abs(predicted) <= 1e120;
  const double error = is_known ? predicted - truth : 0;
  return {.weight = weight,
          .loss = std::abs(error),
          .squared_error = error * error,
          .is_known = is_known};
}

// Classes that have become one have their joint probability in the place of the first.
std::span<const float> Joined(const Served& served) {
  thread_local std::vector<float> joined;
  joined.assign(served.probabilities.size(), 0);
  absl::flat_hash_map<std::int32_t, std::size_t> firsts;
  for (std::size_t k = 0; k < joined.size(); ++k) {
    const std::int32_t now = served.ClassNow(static_cast<std::int32_t>(k));
    joined[now < 0 ? k : firsts.try_emplace(now, k).first->second] += served.probabilities[k];
  }
  return joined;
}

}  // namespace

Verdict Verdict::Of(const Served& served, const kernels::Labels& label, std::size_t part) {
  if (!label.targets.empty()) return OfNumber(served.mean, label.targets[0], label.weight(0));

  const std::span<const float> probabilities =
      served.classes != nullptr ? Joined(served) : served.probabilities;
  Verdict verdict{
      .weight = label.weight(part), .truth = label.classes[part], .is_first = part == 0};
  std::int32_t top = kNone;
  double squares = 0;
  for (std::int32_t k = 0; const float probability : probabilities) {
    top += (k++ - top) * static_cast<std::int32_t>(probability > verdict.confidence);
    verdict.confidence = std::max(verdict.confidence, probability);
    squares += double{probability} * probability;
  }

  double of_truth = 0;
  if (served.classes == nullptr) {
    verdict.is_known = std::cmp_less(verdict.truth, probabilities.size());
    if (verdict.is_known) of_truth = probabilities[static_cast<std::size_t>(verdict.truth)];
  }
  for (std::size_t k = 0; served.classes != nullptr && k < probabilities.size(); ++k) {
    if (served.ClassNow(static_cast<std::int32_t>(k)) != verdict.truth) continue;
    verdict.is_known = true;
    of_truth += probabilities[k];
  }
  verdict.loss = -std::log(std::clamp(of_truth, 1e-15, 1.0));
  verdict.squared_error = squares - 2 * of_truth + 1;

  const std::int32_t decided = served.decided == Served::kMostProbable ? top : served.decided;
  verdict.decided = probabilities.size() > 1 ? served.ClassNow(decided) : kNone;
  verdict.top_is_right = served.ClassNow(top) == verdict.truth;
  verdict.majority_is_right = served.ClassNow(served.majority) == verdict.truth;
  verdict.last_is_right = served.ClassNow(served.last) == verdict.truth;
  if (probabilities.size() == 2 && served.ClassNow(1) == 1 && verdict.truth < 2) {
    verdict.rank = Rank(probabilities[0], probabilities[1]);
  }
  return verdict;
}

}  // namespace efda
