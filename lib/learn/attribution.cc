#include "learn/attribution.h"

#include <cmath>
#include <numeric>

#include "feature/vocabulary.h"
#include "numeric/kernels.h"

namespace efda {
namespace {

constexpr std::size_t kStepsAtOnce = 64;

// One row on its way from a start to an end. Features are its numbers, then its levels.
class Path {
 public:
  Path(const Scorer& scorer, const Rows& end, Contest contest)
      : end_(end), numbers_(1, end.numbers.columns, NAN), levels_(1, end.levels.columns, kNone) {
    Matrix other = numbers_;
    scorer.Locate(contest.winner, numbers_[0]);
    scorer.Locate(contest.rival, other[0]);

    for (std::size_t j = 0; j < numbers_.columns(); ++j) {
      const double halfway = (numbers_[0][j] + other[0][j]) / 2;
      const bool moves = !std::isnan(halfway + end.numbers[0][j]);
      numbers_[0][j] = moves ? halfway : end.numbers[0][j];
      if (moves) features_.push_back(j);
    }
    for (std::size_t j = 0; j < levels_.columns(); ++j) {
      if (end.levels[0][j] >= 0) features_.push_back(numbers_.columns() + j);
    }
  }

  // Those that differ between the start and the end.
  [[nodiscard]] const Indices& features() const { return features_; }

  // Moves these features, and gives the scores of the row before each step and after the last.
  Matrix Walk(const Scorer& scorer, std::size_t classes, std::span<const std::size_t> steps) {
    Matrix numbers(steps.size() + 1, numbers_.columns());
    Grid<std::int32_t> levels(steps.size() + 1, levels_.columns());
    for (std::size_t step = 0; step <= steps.size(); ++step) {
      if (step > 0) Move(steps[step - 1]);
      std::ranges::copy(numbers_[0], numbers[step].begin());
      std::ranges::copy(levels_[0], levels[step].begin());
    }

    Matrix scores(numbers.rows(), classes);
    scorer.AddLogDensities({numbers, levels, end_.may_have_gaps}, scores.view());
    MakeFinite(scores.view());
    return scores;
  }

 private:
  void Move(std::size_t feature) {
    if (feature < numbers_.columns()) {
      numbers_[0][feature] = end_.numbers[0][feature];
    } else {
      levels_[0][feature - numbers_.columns()] = end_.levels[0][feature - numbers_.columns()];
    }
  }

  Rows end_;
  Matrix numbers_;
  Grid<std::int32_t> levels_;
  Indices features_;
};

}  // namespace

void ExplainByPaths(const Scorer& scorer, std::size_t classes, const Rows& row, Contest contest,
                    Evidence& evidence) {
  const Path start(scorer, row, contest);
  std::vector<double> parts(row.numbers.columns + row.levels.columns);
  double total = 0;

  Indices order = start.features();
  for (int direction = 0; direction < 2; ++direction, std::ranges::reverse(order)) {
    Path path = start;
    for (std::size_t first = 0; first < order.size(); first += kStepsAtOnce) {
      const auto steps =
          std::span(order).subspan(first, std::min(kStepsAtOnce, order.size() - first));
      const Matrix scores = path.Walk(scorer, classes, steps);
      const auto odds = [&](std::size_t i) {
        return scores[i][contest.winner] - scores[i][contest.rival];
      };
      for (std::size_t i = 0; i < steps.size(); ++i) parts[steps[i]] += (odds(i + 1) - odds(i)) / 2;
      total = odds(steps.size());
    }
  }

  Spread(total, parts);
  kernels::AddScaled(1, std::span(parts).first(row.numbers.columns), evidence.of_numbers);
  kernels::AddScaled(1, std::span(parts).last(row.levels.columns), evidence.of_levels);
  evidence.variance = NAN;
}

void Spread(double total, std::span<double> parts) {
  const double size = kernels::AbsoluteSum(parts);
  const double rest = total - std::reduce(parts.begin(), parts.end());
  for (double& part : parts) part += size > 0 ? rest * (std::abs(part) / size) : 0;
}

}  // namespace efda
