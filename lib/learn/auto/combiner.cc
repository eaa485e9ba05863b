#include "learn/auto/combiner.h"

#include <cmath>
#include <utility>

#include "learn/auto/stored.h"
#include "numeric/kernels.h"

namespace efda {
namespace {

constexpr double kLowestLog = -300;
constexpr double kKnee = 3;
constexpr double kLargestWeight = 1e3;

double Logistic(double log_odds) { return 1 / (1 + std::exp(std::min(-log_odds, 700.0))); }

// How far a label moves log-odds in its favour that are normal, with this mean and with a variance
// of reach / weight: the root of shift = reach * (1 - Logistic(log_odds + shift)).
double Shift(double log_odds, double reach) {
  double shift = 0;
  for (int step = 0; step < 20; ++step) {
    const double miss = Logistic(-log_odds - shift);
    const double change = (reach * miss - shift) / (1 + reach * miss * (1 - miss));
    shift += std::clamp(change, -1.0, 2.0);
    if (std::abs(change) < 0.05) break;
  }
  return shift;
}

void AddWeighted(ConstView opinions, std::span<const double> weights, std::span<double> scores) {
  for (std::size_t i = 0; i < opinions.rows; ++i) {
    const double* opinion = opinions[i].data();
    for (std::size_t k = 0; k < scores.size(); ++k) scores[k] += weights[i] * opinion[k];
  }
}

// The log-odds of class k against the others together. Adds their slope in each weight to `slopes`.
double LogOdds(ConstView opinions, std::span<const double> weights, std::size_t k,
               std::span<double> slopes) {
  thread_local std::vector<double> rivals;
  rivals.assign(opinions.columns, 0);
  AddWeighted(opinions, weights, rivals);

  const double own = std::exchange(rivals[k], -HUGE_VAL);
  const double top = std::ranges::max(rivals);
  for (double& rival : rivals) rival = std::max(rival - top, kLowestLog);
  kernels::Exp(rivals);
  const double total = kernels::AbsoluteSum(rivals);
  for (double& rival : rivals) rival /= total;

  for (std::size_t i = 0; i < opinions.rows; ++i) {
    for (std::size_t other = 0; other < rivals.size(); ++other) {
      slopes[i] += rivals[other] * (opinions[i][k] - opinions[i][other]);
    }
  }
  return own - top - std::log(total);
}

}  // namespace

void Normalise(View<double> scores) {
  thread_local Matrix ratio_storage;
  thread_local Matrix total_storage;
  const View<double> ratios = ratio_storage.Reuse(scores.rows, scores.columns);
  const std::span<double> totals = total_storage.Reuse(1, scores.rows)[0];

  MakeFinite(scores);
  for (std::size_t row = 0; row < scores.rows; ++row) {
    const double top = std::ranges::max(scores[row]);
    for (std::size_t k = 0; k < scores.columns; ++k) {
      ratios[row][k] = scores[row][k] = std::max(scores[row][k] - top, kLowestLog);
    }
  }
  kernels::Exp(ratio_storage.values());

  for (std::size_t row = 0; row < scores.rows; ++row) {
    totals[row] = 0;
    for (const double ratio : ratios[row]) totals[row] += ratio;
  }
  kernels::Log(totals);
  for (std::size_t row = 0; row < scores.rows; ++row) {
    for (double& score : scores[row]) score -= totals[row];
  }
}

void Squash(std::span<double> log_posteriors) {
  for (double& value : log_posteriors) value = 1 - value / kKnee;
  kernels::Log(log_posteriors);
  for (double& value : log_posteriors) value *= -kKnee;
}

double Unsquashed(double opinion) { return -kKnee * std::expm1(-opinion / kKnee); }

Combiner::Combiner(std::span<const Prior> priors, Settings settings)
    : priors_(priors.begin(), priors.end()),
      settings_(settings),
      weights_(1, priors.size()),
      covariance_(priors.size(), priors.size()) {
  for (std::size_t i = 0; i < priors_.size(); ++i) Reset(i);
}

void Combiner::Reset(std::size_t opinion) {
  for (std::size_t i = 0; i < priors_.size(); ++i) {
    covariance_[i][opinion] = covariance_[opinion][i] = 0;
  }
  weights_[0][opinion] = priors_[opinion].mean;
  covariance_[opinion][opinion] = priors_[opinion].deviation * priors_[opinion].deviation;
}

void Combiner::Pool(ConstView opinions, std::span<double> log_posterior) const {
  std::ranges::fill(log_posterior, 0);
  AddWeighted(opinions, weights(), log_posterior);
  Normalise({log_posterior.data(), 1, log_posterior.size()});
}

// A label is taken as the outcome of one contest: of its class against the others together.
void Combiner::Learn(ConstView opinions, std::size_t k, double weight) {
  const std::size_t count = priors_.size();
  thread_local std::vector<double> slopes;
  thread_local std::vector<double> direction;
  slopes.assign(count, 0);
  direction.assign(count, 0);

  const double log_odds = LogOdds(opinions, weights(), k, slopes);
  kernels::AddProduct({slopes.data(), 1, count}, covariance_, {direction.data(), 1, count});
  const double variance = kernels::Dot(slopes, direction);
  const bool is_telling = variance > 1e-12 && variance < 1e12;
  if (!is_telling) return;

  const double shift = Shift(log_odds, weight * variance);
  const double sure = Logistic(log_odds + shift);
  const double information = weight * sure * (1 - sure);
  kernels::AddScaled(shift / variance, direction, weights_[0]);
  kernels::AddOuter(-information / (1 + information * variance), direction, covariance_.view());

  if (!settings_.allows_negative) KeepFromNegative();
  Wander();
}

void Combiner::Wander() {
  for (std::size_t i = 0; i < priors_.size(); ++i) {
    const double prior = priors_[i].deviation * priors_[i].deviation;
    if (covariance_[i][i] < prior) covariance_[i][i] += settings_.wander * prior;

    const bool is_sound = std::abs(weights_[0][i]) <= kLargestWeight && covariance_[i][i] > 0;
    if (!is_sound) Reset(i);
  }
}

// Moves to the likeliest weights at which one that was negative is 0.
void Combiner::KeepFromNegative() {
  const std::span<double> weights = weights_[0];
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (weights[i] < 0)
      kernels::AddScaled(-weights[i] / covariance_[i][i], covariance_[i], weights);
  }
  for (double& weight : weights) weight = std::max(weight, 0.0);
}

void Combiner::Save(const std::string& prefix, Arrays& arrays) const {
  arrays.Put(prefix + "weights", weights_);
  arrays.Put(prefix + "covariance", covariance_);
}

void Combiner::Load(const std::string& prefix, Arrays& arrays) {
  weights_ = arrays.Take(prefix + "weights", 1, priors_.size());
  covariance_ = arrays.Take(prefix + "covariance", priors_.size(), priors_.size());
  Require(kernels::AbsoluteSum(weights()) <= kLargestWeight * static_cast<double>(priors_.size()));
}

}  // namespace efda
