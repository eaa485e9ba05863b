#include "learn/auto/temporal/trends.h"

#include <cmath>

namespace efda {
namespace {

// In events. The first average is the last value.
constexpr std::array kHorizons{1.0, 8.0, 48.0};

constexpr std::size_t kTrendTrees = 16;
constexpr double kTrendTurnover = 0.5;

std::size_t TrendWidth(std::size_t numbers) { return 2 + kHorizons.size() * numbers; }

}  // namespace

// A new feature starts it anew.
std::vector<float> Trends::Follow(std::span<const double> numbers, std::size_t last, double gap) {
  numbers = numbers.first(std::min(numbers.size(), kMostNumbers));
  if (numbers.size() != averages_.rows()) {
    *this = {};
    averages_ = Matrix(numbers.size(), kHorizons.size(), NAN);
  }

  std::vector<float> changes{static_cast<float>(last), static_cast<float>(gap)};
  changes.reserve(TrendWidth(numbers.size()));
  for (std::size_t j = 0; const double value : numbers) {
    for (std::size_t i = 0; double& average : averages_[j]) {
      const double change = value - average;
      changes.push_back(std::isnan(change) ? 0
                                           : static_cast<float>(std::clamp(change, -1e30, 1e30)));
      if (!std::isnan(value))
        average = std::isnan(change) ? value : value - change * (1 - 1 / kHorizons[i]);
      ++i;
    }
    ++j;
  }
  return changes;
}

void Trends::Learn(std::span<const float> changes, std::int32_t k, double position) {
  if (changes.size() != TrendWidth(averages_.rows())) return;

  const std::vector<double> numbers(changes.begin(), changes.end());
  const Stamp stamp{position};
  sample_.Offer({.rows = {{numbers.data(), 1, numbers.size()}, {nullptr, 1, 0}},
                 .labels = {{&k, 1}},
                 .stamps = {&stamp, 1}},
                0);
}

void Trends::Forget(const std::set<double>& positions) {
  std::ranges::fill(averages_.values(), NAN);
  if (!sample_.Remove(positions)) return;
  sample_.Settle();
  forest_.reset();
}

void Trends::Refresh() {
  if (sample_.Turnover() < kTrendTurnover) return;
  sample_.Settle();
  forest_.reset();
}

bool Trends::Score(ConstBlock changes, Block scores) {
  if (sample_.settled() == 0) return false;

  const Tile all = sample_.examples().tile();
  if (!forest_) {
    followed_ = sample_.settled();
    forest_.emplace(BlockOf(all.rows.numbers.Rows(0, followed_)),
                    all.labels.classes.first(followed_), std::vector<float>(followed_, 1),
                    kTrendTrees);
  }

  const Tile added = all.Slice(followed_, sample_.size() - followed_);
  forest_->Add({.columns = BlockOf(added.rows.numbers)}, added.labels, scores.rows / kOutputs);
  followed_ = sample_.size();
  forest_->Score({.columns = changes}, {}, scores);
  return true;
}

void Trends::Store(const Archive& archive, const Schema& schema) {
  if (!archive.Includes("averages", averages_.rows() > 0 || sample_.size() > 0)) return;

  archive.Field("averages", averages_, /*may_have_gaps=*/true);
  archive.Require(averages_.rows() == 0 ||
                  (averages_.columns() == kHorizons.size() && IsAffordable({averages_.rows()})));

  Schema changes;
  changes.SetClasses(schema.classes().texts());
  for (std::size_t j = 0; j < TrendWidth(averages_.rows()); ++j)
    changes.AddFeature(std::to_string(j), std::string(kPlainNumber));
  sample_.Store(archive, changes);
}

}  // namespace efda
