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
  return kHalf - 1 - steps + static_cast<std::int32_t>(second > first) * (2 * steps + 1);
}

// The first class of highest probability, and the sum of squares. Such floats are in the order of
// their bits, so the search needs no branch.
std::pair<std::int32_t, double> Summarise(std::span<const float> probabilities) {
  std::uint64_t best = 0;
  double squares = 0;
  for (std::uint32_t k = 0; const float probability : probabilities) {
    best = std::max(best, std::uint64_t{std::bit_cast<std::uint32_t>(probability)} << 32 | ~k++);
    squares += double{probability} * probability;
  }
  return {static_cast<std::int32_t>(~best), squares};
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

  // The model's classes are nearly always those that were served, and this runs for every label.
  const bool have_moved = served.classes != nullptr;
  const std::span<const float> probabilities = have_moved ? Joined(served) : served.probabilities;
  const auto now = [&](std::int32_t k) { return have_moved ? served.ClassNow(k) : k; };
  const std::int32_t truth = label.classes[part];
  const auto place = static_cast<std::size_t>(
      have_moved ? std::ranges::find(*served.classes, truth) - served.classes->begin() : truth);

  const bool is_known = place < probabilities.size();
  const float of_truth = is_known ? probabilities[place] : 0;
  const auto [top, squares] = Summarise(probabilities);
  const std::int32_t decided = served.decided == Served::kMostProbable ? top : served.decided;
  const bool is_ranked = probabilities.size() == 2 && truth < 2 && now(1) == 1;

  return {.weight = label.weight(part),
          .loss = -std::log(std::clamp(of_truth, 1e-15F, 1.0F)),
          .squared_error = squares - 2 * of_truth + 1,
          .confidence = probabilities.empty() ? 0 : probabilities[static_cast<std::size_t>(top)],
          .truth = truth,
          .decided = probabilities.size() > 1 ? now(decided) : kNone,
          .rank = is_ranked ? Rank(probabilities[0], probabilities[1]) : kNone,
          .is_first = part == 0,
          .is_known = is_known,
          .top_is_right = now(top) == truth,
          .majority_is_right = now(served.majority) == truth,
          .last_is_right = now(served.last) == truth};
}

}  // namespace efda
