#include "learn/auto/combiner.h"

#include <cmath>
#include <utility>

#include "learn/auto/stored.h"
#include "numeric/kernels.h"

namespace efda {
namespace {

constexpr double kLowestLog = -300;
constexpr double kLargestWeight = 1e3;
constexpr double kLeastVariance = 1e-12;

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
    if (weights[i] == 0) continue;
    const double* opinion = opinions[i].data();
    for (std::size_t k = 0; k < scores.size(); ++k) scores[k] += weights[i] * opinion[k];
  }
}

// The log-odds of class k against the others together. Writes their slope in each weight to
// `slopes`.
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
    const double* opinion = opinions[i].data();
    double slope = 0;
    for (std::size_t other = 0; other < rivals.size(); ++other) {
      slope += rivals[other] * (opinion[k] - opinion[other]);
    }
    slopes[i] = slope;
  }
  return own - top - std::log(total);
}

}  // namespace

void Normalise(std::span<double> scores) {
  thread_local Matrix storage;
  const std::span<double> ratios = storage.Reuse(1, scores.size())[0];

  MakeFinite({scores.data(), 1, scores.size()});
  const double top = std::ranges::max(scores);
  for (std::size_t k = 0; k < scores.size(); ++k) {
    ratios[k] = scores[k] = std::max(scores[k] - top, kLowestLog);
  }
  kernels::Exp(ratios);

  const double log_total = std::log(kernels::AbsoluteSum(ratios));
  for (double& score : scores) score -= log_total;
}

void Squash(View<double> scores, float knee) {
  MakeFinite(scores);
  kernels::SquashedLogSoftmax(scores, knee);
}

double Unsquashed(double opinion) { return -kKnee * std::expm1(-opinion / kKnee); }

Combiner::Combiner(std::span<const Prior> priors, Settings settings)
    : priors_(priors.begin(), priors.end()),
      settings_(settings),
      weights_(1, priors.size()),
      covariance_(priors.size(), priors.size()) {
  for (std::size_t i = 0; i < priors_.size(); ++i) Set(i, priors_[i]);
}

void Combiner::Set(std::size_t opinion, Prior belief) {
  for (std::size_t i = 0; i < priors_.size(); ++i) {
    covariance_[i][opinion] = covariance_[opinion][i] = 0;
  }
  weights_[0][opinion] = belief.mean;
  covariance_[opinion][opinion] = belief.deviation * belief.deviation;
}

void Combiner::Pool(ConstView opinions, std::span<double> log_posterior) const {
  std::ranges::fill(log_posterior, 0);
  AddWeighted(opinions, weights(), log_posterior);
  Normalise(log_posterior);
}

// A label is taken as the outcome of one contest: of its class against the others together.
void Combiner::Learn(ConstView opinions, std::size_t k, double weight) {
  const std::size_t count = priors_.size();
  thread_local std::vector<double> slopes;
  thread_local std::vector<double> direction;
  slopes.resize(count);
  direction.assign(count, 0);

  const double log_odds = LogOdds(opinions, weights(), k, slopes);
  AddWeighted(covariance_, slopes, direction);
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
    if (covariance_[i][i] == 0) continue;
    const double prior = priors_[i].deviation * priors_[i].deviation;
    if (covariance_[i][i] < prior) covariance_[i][i] += settings_.wander * prior;

    const bool is_sound = std::abs(weights_[0][i]) <= kLargestWeight && covariance_[i][i] > 0;
    if (!is_sound) Set(i, priors_[i]);
  }
}

// Moves to the likeliest weights at which one that was negative is 0.
void Combiner::KeepFromNegative() {
  const std::span<double> weights = weights_[0];
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (weights[i] < 0 && covariance_[i][i] > 0)
      kernels::AddScaled(-weights[i] / covariance_[i][i], covariance_[i], weights);
  }
  for (double& weight : weights) weight = std::max(weight, 0.0);
}

double Combiner::FixAtZero(std::size_t opinion) {
  const double weight = weights_[0][opinion];
  const double variance = covariance_[opinion][opinion];
  const bool is_free = variance > kLeastVariance;
  if (is_free) {
    const Matrix column = RowOf(covariance_[opinion]);
    kernels::AddScaled(-weight / variance, column[0], weights_[0]);
    kernels::AddOuter(-1 / variance, column[0], covariance_.view());
  }

  Set(opinion, {});
  return is_free ? weight * weight / (2 * variance) : 0;
}

double Combiner::Worth(Group group) const {
  Combiner without = *this;
  double nats = 0;
  for (std::size_t i = 0; i < group.count; ++i) nats += without.FixAtZero(group.first + i);
  return nats;
}

void Combiner::Mute(Group group) {
  for (std::size_t i = 0; i < group.count; ++i) FixAtZero(group.first + i);
  if (!settings_.allows_negative) KeepFromNegative();
  Wander();
}

// The doubt that it adds is along a trade: this opinion, for as much of the present mixture.
void Combiner::Unmute(Group group) {
  const double total = std::max(kernels::AbsoluteSum(weights()), 1.0);
  for (std::size_t i = group.first; i < group.first + group.count; ++i) {
    std::vector<double> trade(priors_.size());
    kernels::AddScaled(-1 / total, weights(), trade);
    trade[i] = 1;
    kernels::AddOuter(priors_[i].deviation * priors_[i].deviation, trade, covariance_.view());
  }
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
