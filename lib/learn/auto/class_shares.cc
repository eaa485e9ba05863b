#include "learn/auto/class_shares.h"

#include <numeric>

#include "numeric/kernels.h"

namespace efda {
namespace {

// Jeffreys' prior, as for every kind.
constexpr double kPriorEvents = 0.5;

// A class's delay differs from the others' only by more than so many standard errors.
constexpr double kErrors = 3;

}  // namespace

std::span<double> ClassShares::TotalsOf(std::size_t k) {
  if (k >= totals_.rows()) totals_.Grow(k + 1, kTotals);
  return totals_[k];
}

void ClassShares::Advance(const Stamp& stamp) {
  const Stamp before = std::exchange(latest_, Later(latest_, stamp));
  const double of_weights = forgetting_.priors.Decay(before, latest_);
  const double of_events = forgetting_.statistics.Decay(before, latest_);
  for (std::size_t k = 0; std::min(of_weights, of_events) < 1 && k < totals_.rows(); ++k) {
    ScaleWeights(of_weights, totals_[k].subspan(kWeight, 1));
    ScaleWeights(of_events, totals_[k].subspan(kEvents, 1));
  }
}

void ClassShares::Count(const Tile& tile, std::size_t row, double sign) {
  double weight = sign * tile.labels.weight(row);
  double events = sign;
  if (forgetting_.any()) {
    Advance(tile.stamps[row]);
    weight *= forgetting_.priors.Decay(tile.stamps[row], latest_);
    events *= forgetting_.statistics.Decay(tile.stamps[row], latest_);
  }

  const std::span<double> totals = TotalsOf(static_cast<std::size_t>(tile.labels.classes[row]));
  totals[kWeight] = std::max(totals[kWeight] + weight, 0.0);
  totals[kEvents] = std::max(totals[kEvents] + events, 0.0);
}

void ClassShares::CountDelay(std::size_t k, double delay) {
  const std::span<double> totals = TotalsOf(k);
  ++totals[kLabels];
  totals[kDelays] += delay;
  totals[kSquaredDelays] += delay * delay;
}

void ClassShares::Assume(std::size_t k, double weight, double events, const Stamp& stamp) {
  if (forgetting_.any()) Advance(stamp);
  TotalsOf(k)[kWeight] += weight;
  TotalsOf(k)[kEvents] += events;
}

double ClassShares::events(std::size_t k) const {
  return k < totals_.rows() ? totals_[k][kEvents] : 0;
}

double ClassShares::events() const {
  double total = 0;
  for (std::size_t k = 0; k < totals_.rows(); ++k) total += events(k);
  return total;
}

std::vector<double> ClassShares::MeanDelays() const {
  std::vector<double> all(kTotals);
  for (std::size_t k = 0; k < totals_.rows(); ++k) kernels::AddScaled(1, totals_[k], all);
  const double common = all[kDelays] / std::max(all[kLabels], 1.0);
  const double variance = all[kSquaredDelays] / std::max(all[kLabels], 1.0) - common * common;

  std::vector<double> delays;
  for (std::size_t k = 0; k < totals_.rows(); ++k) {
    const double labels = totals_[k][kLabels];
    const double own = totals_[k][kDelays] / std::max(labels, 1.0);
    const bool differs = labels * (own - common) * (own - common) > kErrors * kErrors * variance;
    delays.push_back(differs ? own : common);
  }
  return delays;
}

double ClassShares::LongestDelay() const {
  return totals_.rows() == 0 ? 0 : std::ranges::max(MeanDelays());
}

std::vector<double> ClassShares::Priors(std::size_t classes, Progress stream) const {
  const std::vector<double> delays = MeanDelays();
  std::vector<double> awaited;  // For each label that has come.
  double all_awaited = 0;
  double weight = 0;
  for (std::size_t k = 0; k < totals_.rows(); ++k) {
    awaited.push_back(delays[k] / std::max(stream.position - delays[k], 1.0));
    all_awaited += awaited[k] * events(k);
    weight += totals_[k][kWeight];
  }

  // No more can be on their way than are pending. Weights that are all small are only relative.
  const double share = all_awaited > stream.pending ? stream.pending / all_awaited : 1;
  const bool is_light =
      weight > 0 && weight < events() && forgetting_.priors == forgetting_.statistics;
  std::vector<double> priors(classes, kPriorEvents * (is_light ? weight / events() : 1));
  for (std::size_t k = 0; k < std::min(classes, totals_.rows()); ++k) {
    priors[k] = (priors[k] + totals_[k][kWeight]) * (1 + share * awaited[k]);
  }

  const double total = std::reduce(priors.begin(), priors.end());
  for (double& prior : priors) prior /= total;
  return priors;
}

void ClassShares::Store(const Archive& archive, const Shape& shape) {
  archive.Field("totals", totals_);
  archive.Scalars("latest", latest_.position, latest_.time);
  archive.Require(totals_.rows() <= shape.classes && totals_.columns() == kTotals &&
                  std::ranges::all_of(totals_.values(), [](double x) { return x >= 0; }));
}

}  // namespace efda
