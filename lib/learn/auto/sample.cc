#include "learn/auto/sample.h"

#include <map>
#include <numeric>

#include "learn/auto/random.h"

namespace efda {
namespace {

constexpr double kNoThreshold = 1e30;

// A row that is older by so many half-lives is dropped, unless its class has few others.
constexpr double kOldest = 8;
constexpr std::size_t kFewRows = 4;

std::size_t CapacityFor(const Rows& rows) {
  const std::size_t values = 4 + rows.numbers.columns + rows.levels.columns;
  return std::clamp<std::size_t>(262'144 / values, 2048, 24'576);
}

}  // namespace

std::size_t QuotaFor(Indices counts, std::size_t capacity) {
  std::ranges::sort(counts);
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const std::size_t quota = capacity / (counts.size() - i);
    if (counts[i] > quota) return std::max(quota, kFewRows);
    capacity -= counts[i];
  }
  return SIZE_MAX;
}

double StratifiedSample::Recency(const Stamp& stamp) const {
  return half_life_.forgets() ? half_life_.Of(stamp) / half_life_.length : 0;
}

double StratifiedSample::Inclusion(std::size_t k, double recency) const {
  const double exponent = thresholds_[k] + recency;
  return exponent >= 0 ? 1 : std::exp2(std::max(exponent, -60.0));
}

double StratifiedSample::Weight(std::size_t row) const {
  const double weight = examples_.labels().weights[row];
  double factor = 1 / unit_;
  if (half_life_.forgets()) {
    const auto k = static_cast<std::size_t>(examples_.labels().classes[row]);
    const double recency = Recency(examples_.stamps()[row]);
    factor *= std::exp2(std::clamp(recency - newest_, -60.0, 60.0)) * Inclusion(k, newest_) /
              Inclusion(k, recency);
  }
  return weight * factor;
}

// Bounded, so that float32 holds every sum.
std::vector<double> StratifiedSample::Weights(std::size_t first, std::size_t count) const {
  std::vector<double> weights(count);
  for (std::size_t i = 0; i < count; ++i) {
    const double weight = Weight(first + i);
    weights[i] = std::copysign(std::clamp(std::abs(weight), 1e-4, 1e4), weight);
  }
  return weights;
}

void StratifiedSample::Grow(std::size_t classes) {
  if (classes <= thresholds_.size()) return;
  thresholds_.resize(classes, kNoThreshold);
  settled_weights_.resize(classes);
  appended_weights_.resize(classes);
}

bool StratifiedSample::Offer(const Tile& tile, std::size_t row, double sign) {
  const auto k = static_cast<std::size_t>(tile.labels.classes[row]);
  const Stamp& stamp = tile.stamps[row];
  Grow(k + 1);
  if (UniformFor(stamp.position, Draw::kSample) >= Inclusion(k, Recency(stamp))) return false;

  examples_.Append(tile, row, sign);
  CountAppended(size() - 1);
  return true;
}

void StratifiedSample::AssumeInclusion(std::size_t k, double share, const Stamp& stamp) {
  Grow(k + 1);
  if (share < 1) thresholds_[k] = std::log2(share) - Recency(stamp);
}

void StratifiedSample::CountAppended(std::size_t row) {
  const double weight = Weight(row);
  const auto k = static_cast<std::size_t>(examples_.labels().classes[row]);
  (weight > 0 ? appended_weights_[k] : revoked_weight_) += std::abs(weight);
}

// The unit makes the settled weights add up to Kish's effective sample size.
void StratifiedSample::Recount() {
  const std::span<const Stamp> stamps = examples_.stamps().first(settled_);
  newest_ = stamps.empty() ? 0 : -HUGE_VAL;
  for (const Stamp& stamp : stamps) newest_ = std::max(newest_, Recency(stamp));

  unit_ = 1;
  settled_weights_.assign(thresholds_.size(), 0);
  double squares = 0;
  for (std::size_t row = 0; row < settled_; ++row) {
    const double weight = Weight(row);
    settled_weights_[static_cast<std::size_t>(examples_.labels().classes[row])] += weight;
    squares += weight * weight;
  }
  if (squares > 0) unit_ = squares / kernels::AbsoluteSum(settled_weights_);
  for (double& weight : settled_weights_) weight /= unit_;

  appended_weights_.assign(thresholds_.size(), 0);
  revoked_weight_ = 0;
  for (std::size_t row = settled_; row < size(); ++row) CountAppended(row);
}

// A shift in the classes' shares, beyond chance, counts for more than growth does: each class's by
// its part of the labels' entropy. So does a correction.
double StratifiedSample::Turnover() const {
  constexpr double kPerShift = 4;
  constexpr double kPerCorrection = 8;
  const double settled = kernels::AbsoluteSum(settled_weights_) + kLeastWeight;
  const double growth = kernels::AbsoluteSum(appended_weights_) / settled;

  double shift = 0;
  double entropy = kLeastWeight;
  for (std::size_t k = 0; k < thresholds_.size(); ++k) {
    const double weight = settled_weights_[k] + appended_weights_[k];
    const double part = weight * std::log((settled * (1 + growth) + 1) / (weight + 0.5));
    const double expected = growth * settled_weights_[k];
    const double excess = std::abs(appended_weights_[k] - expected) - 2 * std::sqrt(expected + 1);
    shift += part * std::max(excess, 0.0) / (weight + kFewRows);
    entropy += part;
  }

  const auto appended = static_cast<double>(size() - settled_);
  return std::max({kPerShift * shift / entropy, growth + kPerCorrection * revoked_weight_ / settled,
                   appended / static_cast<double>(std::max<std::size_t>(settled_, 1))});
}

// A row takes back an earlier one of its class and values: its own event's, if that is there.
void StratifiedSample::Keep(const Indices& rows) {
  settled_ = static_cast<std::size_t>(std::ranges::lower_bound(rows, settled_) - rows.begin());
  examples_ = examples_.Pick(rows);
  Recount();
}

bool StratifiedSample::Remove(const std::set<double>& positions) {
  Indices left;
  for (std::size_t row = 0; row < size(); ++row) {
    if (!positions.contains(examples_.stamps()[row].position)) left.push_back(row);
  }
  if (left.size() == size()) return false;
  Keep(left);
  return true;
}

bool StratifiedSample::Cancel() {
  const Labels labels = examples_.labels();
  if (std::ranges::none_of(labels.weights, [](double weight) { return weight < 0; })) return false;

  std::map<std::pair<std::uint64_t, std::int32_t>, Indices> earlier;
  for (std::size_t row = 0; row < size(); ++row) {
    Indices& same = earlier[{HashOf(examples_.rows(), row), labels.classes[row]}];
    if (labels.weights[row] > 0) {
      same.push_back(row);
    } else if (!same.empty()) {
      const auto own = std::ranges::find(same, examples_.stamps()[row].position,
                                         [&](auto i) { return examples_.stamps()[i].position; });
      same.erase(own != same.end() ? own : same.begin());
    }
  }

  Indices left;
  for (const auto& [key, rows] : earlier) left.insert(left.end(), rows.begin(), rows.end());
  std::ranges::sort(left);
  Keep(left);
  return true;
}

// Lowers the thresholds, and returns the rows that are left.
Indices StratifiedSample::Thin() {
  const std::span<const Stamp> stamps = examples_.stamps();
  double newest = -HUGE_VAL;
  for (const Stamp& stamp : stamps) newest = std::max(newest, Recency(stamp));

  std::vector<Indices> by_class(thresholds_.size());
  for (std::size_t row = size(); row-- > 0;) {
    Indices& rows = by_class[static_cast<std::size_t>(examples_.labels().classes[row])];
    if (rows.size() < kFewRows || Recency(stamps[row]) >= newest - kOldest) rows.push_back(row);
  }

  Indices counts;
  for (const Indices& rows : by_class) counts.push_back(rows.size());
  const std::size_t quota = QuotaFor(counts, CapacityFor(examples_.rows()));

  std::vector<double> keys;
  for (const Stamp& stamp : quota < size() ? stamps : stamps.first(0)) {
    keys.push_back(std::log2(UniformFor(stamp.position, Draw::kSample)) - Recency(stamp));
  }

  Indices left;
  for (std::size_t k = 0; Indices & rows : by_class) {
    if (rows.size() > quota) {
      const auto key = [&keys](std::size_t row) { return keys[row]; };
      std::ranges::nth_element(rows, rows.begin() + static_cast<std::ptrdiff_t>(quota), {}, key);
      const double next = keys[rows[quota]];
      rows.resize(quota);
      thresholds_[k] = std::min(thresholds_[k], (keys[std::ranges::max(rows, {}, key)] + next) / 2);
    }
    left.insert(left.end(), rows.begin(), rows.end());
    ++k;
  }
  return left;
}

void StratifiedSample::Settle() {
  Cancel();
  Indices left = Thin();
  std::ranges::sort(left);
  std::ranges::stable_sort(left, {},
                           [this](std::size_t row) { return examples_.stamps()[row].position; });

  examples_ = examples_.Pick(left);
  settled_ = size();
  Recount();
}

// Classes that are joined take the lowest of their thresholds.
void StratifiedSample::Regroup(const Places& classes) {
  Cancel();
  StratifiedSample regrouped(half_life_);
  regrouped.Grow(CountOf(classes));
  for (std::size_t k = 0; k < thresholds_.size(); ++k) {
    if (classes[k] < 0) continue;
    double& threshold = regrouped.thresholds_[static_cast<std::size_t>(classes[k])];
    threshold = std::min(threshold, thresholds_[k]);
  }

  for (const std::size_t row : examples_.Regroup(classes)) regrouped.Offer(examples_.tile(), row);
  *this = std::move(regrouped);
}

Examples StratifiedSample::Inflated() const {
  Examples inflated;
  for (std::size_t row = 0; row < size(); ++row) {
    const auto k = static_cast<std::size_t>(examples_.labels().classes[row]);
    inflated.Append(examples_.tile(), row, 1 / Inclusion(k, Recency(examples_.stamps()[row])));
  }
  return inflated;
}

void StratifiedSample::Store(const Archive& archive, const Schema& schema) {
  examples_.Store(archive, schema);
  archive.Scalars("settled", settled_);
  archive.Field("thresholds", thresholds_);
  if (!archive.loads()) return;

  archive.Require(settled_ <= size() && thresholds_.size() <= schema.shape().classes);
  for (std::size_t row = 0; row < size(); ++row) {
    archive.Require(std::cmp_less(examples_.labels().classes[row], thresholds_.size()) &&
                    (row >= settled_ || examples_.labels().weights[row] > 0));
  }
  Recount();
}

}  // namespace efda
