#include "learn/auto/drift_test.h"

#include <cmath>

namespace efda {
namespace {

// In nats. A loss above its mean by the slack, and by a share of that mean, is put down to chance.
constexpr double kLargestLoss = 5;
constexpr double kAlarmNats = 20;
constexpr double kSlackNats = 0.03;
constexpr double kSlackShare = 0.1;

constexpr std::size_t kColumnsTested = 64;
constexpr double kFewestEvents = 128;
constexpr double kMostEvents = 2048;

}  // namespace

double CappedLoss(std::span<const double> densities, std::span<const float> log_priors,
                  std::size_t k) {
  float odds = 0;
  for (std::size_t other = 0; other < densities.size(); ++other) {
    const auto log_odds =
        static_cast<float>(densities[other] - densities[k]) + log_priors[other] - log_priors[k];
    if (log_odds > -16) odds += std::exp(std::min(log_odds, 16.0F));
  }
  return std::min<double>(std::log(odds), kLargestLoss);
}

void DriftTest::Add(const EnsembleFit& fit, const Stacking& stacking, const Rows& rows,
                    std::span<const std::int32_t> classes, ConstView densities, double weight) {
  const ClassSummary& summary = fit.summary();
  Matrix storage;
  const Grid<float> columns = fit.columns().Apply(fit.ranges().Masked(rows, storage));
  const auto tested =
      std::span(summary.ranking).first(std::min(kColumnsTested, summary.ranking.size()));
  if (sums_.rows() != summary.weights.size() || sums_.columns() != tested.size() + 1) {
    sums_ = Matrix(summary.weights.size(), tested.size() + 1);
  }

  for (std::size_t row = 0; row < rows.size(); ++row) {
    const auto k = static_cast<std::size_t>(classes[row]);
    if (k >= std::min(stacking.losses.size(), summary.weights.size()) || summary.weights[k] == 0)
      continue;

    const double expected = (1 + kSlackShare) * stacking.losses[k] + kSlackNats;
    rise_ = std::max(rise_ + weight * (CappedLoss(densities[row], fit.log_priors(), k) - expected),
                     0.0);

    for (std::size_t i = 0; const std::size_t j : tested) {
      sums_[k][i++] += weight * std::clamp((columns[j][row] - summary.means[k][j]) /
                                               std::sqrt(summary.variances[j]),
                                           -10.0, 10.0);
    }
    sums_[k].back() += weight;
  }
}

bool DriftTest::HasLossRisen() const { return rise_ >= kAlarmNats; }

// Columns are seldom independent, so the bound is far above chi-squared's.
bool DriftTest::HaveMeansMoved(const EnsembleFit& fit) {
  const std::vector<double>& weights = fit.summary().weights;
  double events = 0;
  double statistic = 0;
  double freedom = 0;
  for (std::size_t k = 0; k < std::min(sums_.rows(), weights.size()) && sums_.columns() > 0; ++k) {
    const double count = sums_[k].back();
    if (count <= 0) continue;

    const std::span<const double> sums = sums_[k].first(sums_.columns() - 1);
    events += count;
    statistic += kernels::Dot(sums, sums) / (count * (1 + count / weights[k]));
    freedom += static_cast<double>(sums.size());
  }

  if (events >= kMostEvents) RestartMeans();
  return events >= kFewestEvents && statistic > 2 * freedom + 40;
}

}  // namespace efda
