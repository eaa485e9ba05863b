#include "engine/quality/verdict.h"

#include <bit>

#include <absl/container/flat_hash_map.h>

namespace efda {
namespace {

constexpr std::int32_t kHalf = Verdict::kRanks / 2;
constexpr int kDroppedBits = 18;

std::int32_t BitsOf(float value) {
  return std::bit_cast<std::int32_t>(std::abs(value)) >> kDroppedBits;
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

// Writes the verdict of each row that has a class, and counts them. Truths and decisions are places
// among the probabilities.
std::size_t JudgeClasses(View<const float> probabilities, const kernels::Labels& labels,
                         Verdict* verdicts) {
  struct Scratch {
    std::vector<std::int32_t> tops;
    std::vector<float> highest;
    std::vector<double> squares;
    std::vector<double> logs;
  };
  thread_local Scratch scratch;
  auto& [tops, highest, squares, logs] = scratch;
  const std::size_t rows = probabilities.rows;
  tops.resize(rows);
  highest.resize(rows);
  squares.resize(rows);
  logs.resize(rows);

  const auto is_known = [&](std::size_t row) {
    return static_cast<std::size_t>(labels.classes[row]) < probabilities.columns;
  };
  const auto of_truth = [&](std::size_t row) {
    return is_known(row) ? probabilities[row][static_cast<std::size_t>(labels.classes[row])] : 0;
  };
  for (std::size_t row = 0; row < rows; ++row) logs[row] = std::clamp(of_truth(row), 1e-15F, 1.0F);
  kernels::Log(logs);
  kernels::Summarise(probabilities, tops, highest, squares);

  std::size_t count = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    const std::int32_t truth = labels.classes[row];
    if (truth < 0) continue;
    const bool is_ranked = probabilities.columns == 2 && truth < 2;
    verdicts[count++] = {
        .weight = labels.weight(row),
        .loss = -logs[row],
        .squared_error = squares[row] - 2 * of_truth(row) + 1,
        .confidence = highest[row],
        .truth = truth,
        .decided = probabilities.columns > 0 ? tops[row] : kNone,
        .rank = is_ranked ? Verdict::Rank(probabilities[row][0], probabilities[row][1]) : kNone,
        .is_known = is_known(row),
        .top_is_right = tops[row] == truth};
  }
  return count;
}

}  // namespace

// 32 bins to each halving of the smaller probability, from a half down.
std::int32_t Verdict::Rank(float first, float second) {
  const std::int32_t steps =
      std::clamp(BitsOf(0.5F) - BitsOf(std::min(first, second)), 0, kHalf - 1);
  return kHalf - 1 - steps + static_cast<std::int32_t>(second > first) * (2 * steps + 1);
}

double Verdict::LowestOf(std::size_t rank) {
  const auto below_half = [](std::int32_t steps) -> double {
    return std::bit_cast<float>((BitsOf(0.5F) - std::max(steps, 0)) << kDroppedBits);
  };
  const auto own = static_cast<std::int32_t>(rank);
  return own == 0 ? 0 : own < kHalf ? below_half(kHalf - 1 - own) : 1 - below_half(own - kHalf - 1);
}

Verdict Verdict::Of(const Served& served, const kernels::Labels& label, std::size_t part) {
  if (!label.targets.empty()) return OfNumber(served.mean, label.targets[0], label.weight(0));

  const bool have_moved = served.classes != nullptr;
  const std::span<const float> probabilities = have_moved ? Joined(served) : served.probabilities;
  const std::int32_t truth = label.classes[part];
  const auto place = static_cast<std::int32_t>(
      have_moved ? std::ranges::find(*served.classes, truth) - served.classes->begin() : truth);

  Verdict verdict;
  JudgeClasses({probabilities.data(), 1, probabilities.size()},
               {{&place, 1}, label.Rows(part, 1).weights}, &verdict);
  if (served.decided != Served::kMostProbable) {
    verdict.decided = served.decided;
  } else if (probabilities.size() == 1) {
    verdict.decided = kNone;  // Stored in format 1, whose metrics counted no answer for it.
  }

  // From the classes that were served to the model's.
  verdict.truth = truth;
  verdict.decided = served.ClassNow(verdict.decided);
  verdict.rank = probabilities.size() == 2 && truth < 2 && served.ClassNow(1) == 1
                     ? Rank(probabilities[0], probabilities[1])
                     : kNone;
  verdict.is_first = part == 0;
  verdict.majority_is_right = served.ClassNow(served.majority) == truth;
  verdict.last_is_right = served.ClassNow(served.last) == truth;
  return verdict;
}

std::span<Verdict> Verdict::OfAll(const Scored& scored, const kernels::Labels& labels) {
  thread_local std::vector<Verdict> verdicts;
  verdicts.resize(std::max(verdicts.size(), labels.classes.size()));
  if (labels.targets.empty() && scored.decisions.empty()) {
    return {verdicts.data(), JudgeClasses(scored.probabilities, labels, verdicts.data())};
  }

  std::size_t count = 0;
  for (std::size_t row = 0; row < labels.classes.size(); ++row) {
    if (labels.classes[row] < 0) continue;
    verdicts[count++] = Of(Served::Of(scored, row), labels.Rows(row, 1), 0);
  }
  return {verdicts.data(), count};
}

}  // namespace efda
