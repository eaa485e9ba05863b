#include "learn/auto/transform.h"

#include <array>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>

#include <fmt/core.h>

#include "base/limits.h"
#include "learn/auto/stored.h"
#include "learn/gaussian/metric.h"

namespace efda {
namespace {

// The shape of a feature is judged by so many of its values.
constexpr std::size_t kQuantiles = 96;
constexpr std::size_t kRowsForPrecision = 512;

constexpr std::size_t kMostLevels = 128;

// Where asinh bends, in standard deviations.
constexpr std::array kBends{1.0, 0.3, 0.1, 0.03};

// A bend must gain this many nats over all the values.
constexpr double kMarginNats = 2;

// Many times faster than std::asinh, and as good where only the absolute error counts.
double Asinh(double u) {
  const double size = std::min(std::abs(u), 1e100);
  return std::copysign(std::log(size + std::sqrt(size * size + 1)), u);
}

struct Spread {
  double mean = 0;
  double deviation = 0;
};

Spread SpreadOf(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  double offset = 0;
  for (const double value : values) offset += (value - values[0]) / count;

  const double mean = values[0] + offset;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return {mean, std::sqrt(squares / count)};
}

// By how much, for each value, asinh((value - centre) * rate) is likelier to be normal than the
// value is. Leaves those in `bent`.
double Gain(std::span<const double> values, double centre, double rate, std::vector<double>& bent) {
  const std::size_t count = values.size();
  bent.resize(2 * count);
  for (std::size_t i = 0; i < count; ++i) {
    const double size = std::abs(values[i] - centre) * rate;
    bent[count + i] = std::sqrt(size * size + 1);
    bent[i] = size + bent[count + i];
  }
  kernels::Log(bent);

  const double stretch = kernels::AbsoluteSum(std::span(bent).subspan(count));
  bent.resize(count);
  for (std::size_t i = 0; i < count; ++i) bent[i] = std::copysign(bent[i], values[i] - centre);
  return std::log(rate / SpreadOf(bent).deviation) - stretch / static_cast<double>(count);
}

}  // namespace

Transform::Number Transform::Choose(std::size_t feature, std::span<const double> values) {
  std::vector<double> quantiles(std::min(kQuantiles, values.size()));
  for (std::size_t i = 0; i < quantiles.size(); ++i) {
    quantiles[i] = values[(2 * i + 1) * values.size() / (2 * quantiles.size())];
  }

  const Spread all = SpreadOf(values);
  Number best{.feature = feature, .centre = all.mean, .rate = 1 / all.deviation};
  const double deviation = SpreadOf(quantiles).deviation;
  if (deviation < 1e-140) return best;

  // Without the wildest values, so that they cannot shrink the others to nothing.
  if (deviation < all.deviation / 3) {
    best = {.feature = feature, .centre = SpreadOf(quantiles).mean, .rate = 1 / deviation};
  }

  double best_gain = kMarginNats / static_cast<double>(quantiles.size()) - std::log(deviation);
  std::vector<double> bent;
  for (const double centre : {quantiles[0], quantiles[quantiles.size() / 2]}) {
    for (const double bend : kBends) {
      const double rate = 1 / (bend * deviation);
      const double gain = Gain(quantiles, centre, rate, bent);
      if (gain <= best_gain) continue;
      best_gain = gain;
      const Spread spread = SpreadOf(bent);
      best = {feature, /*bent=*/true, centre, rate, spread.mean, 1 / spread.deviation};
    }
  }
  return best;
}

void Transform::AddNumbers(const KeptRows& sample) {
  const ConstView numbers = sample.rows().numbers;
  std::vector<double> values;
  for (std::size_t j = 0; j < numbers.columns; ++j) {
    values.clear();
    for (std::size_t row = 0; row < numbers.rows; ++row) {
      if (!std::isnan(numbers[row][j])) values.push_back(numbers[row][j]);
    }
    const std::size_t rarer = std::min(values.size(), numbers.rows - values.size());
    if (rarer > numbers.rows / 50) indicators_.push_back({.feature = j});
    if (values.empty() || SpreadOf(values).deviation < 1e-140) continue;

    std::ranges::sort(values);
    numbers_.push_back(Choose(j, values));
  }
}

void Transform::AddLevels(const KeptRows& sample) {
  const View<const std::int32_t> levels = sample.rows().levels;
  std::vector<std::pair<std::size_t, Indicator>> counted;
  for (std::size_t j = 0; j < levels.columns; ++j) {
    std::map<std::int32_t, std::size_t> counts;
    for (std::size_t row = 0; row < levels.rows; ++row) ++counts[levels[row][j]];
    for (const auto& [level, count] : counts) {
      const std::size_t rarer = std::min(count, levels.rows - count);
      if (level >= 0 && rarer > levels.rows / 256) counted.push_back({rarer, {j, level}});
    }
  }

  std::ranges::stable_sort(counted, std::greater(), [](const auto& entry) { return entry.first; });
  counted.resize(std::min(counted.size(), kMostLevels));
  for (const auto& [count, indicator] : counted) indicators_.push_back(indicator);
}

Transform::Transform(const KeptRows& sample) {
  AddNumbers(sample);
  AddLevels(sample);
  if (numbers_.empty()) return;

  const KeptRows few = sample.Thinned(kRowsForPrecision);
  Matrix standard(few.size(), numbers());
  for (std::size_t row = 0; row < few.size(); ++row) {
    Standardise(few.rows().numbers[row], standard[row]);
  }

  Moments moments(Scatter::kPooled);
  moments.Grow(1, numbers());
  moments.Add(standard, {std::vector<std::int32_t>(few.size())}, /*may_have_gaps=*/true);
  precision_ = EstimateMetric(moments, Estimator::kShrunk).precision;
}

void Transform::Standardise(std::span<const double> numbers, std::span<double> standard) const {
  for (std::size_t j = 0; const Number& number : numbers_) {
    const double value = number.feature < numbers.size() ? numbers[number.feature] : NAN;
    const double u = (value - number.centre) * number.rate;
    const double z = ((number.bent ? Asinh(u) : u) - number.mean) * number.scale;
    standard[j++] = std::clamp(z, -kFarthest, kFarthest);  // Keeps NaN.
  }
}

// With P the precision, G the gaps and z zero there, their mean is -inverse(P_GG) P_G z.
void Transform::FillGaps(std::span<double> standard) const {
  Indices gaps;
  for (std::size_t j = 0; j < standard.size(); ++j) {
    if (!std::isnan(standard[j])) continue;
    gaps.push_back(j);
    standard[j] = 0;
  }

  constexpr std::size_t kMostPredicted = 32;
  if (gaps.size() > kMostPredicted) return;
  const Matrix rows = PickRows(precision_.view(), gaps);
  Matrix inverse = PickColumns(rows, gaps);
  if (!kernels::Invert(inverse.view())) return;

  const Matrix pulls = Product(Product(RowOf(standard), rows), inverse);
  for (std::size_t i = 0; i < gaps.size(); ++i) {
    standard[gaps[i]] = std::abs(pulls[0][i]) <= kFarthest ? -pulls[0][i] : 0;
  }
}

void Transform::Apply(const Rows& rows, View<double> standard) const {
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::span<const double> values = rows.numbers[row];
    const std::span<const std::int32_t> levels = rows.levels[row];
    const std::span<double> own = standard[row].first(numbers());
    Standardise(values, own);
    if (std::isnan(kernels::AbsoluteSum(own))) FillGaps(own);

    for (std::size_t j = numbers(); const auto [feature, level] : indicators_) {
      const bool holds = level == kNone ? feature >= values.size() || std::isnan(values[feature])
                                        : feature < levels.size() && levels[feature] == level;
      standard[row][j++] = holds ? std::numbers::sqrt2 : 0;
    }
  }
}

Matrix Transform::Apply(const Rows& rows) const {
  Matrix standard(rows.size(), columns());
  Apply(rows, standard.view());
  return standard;
}

double Transform::GuessedShare(const Rows& row) const {
  const auto gaps = std::ranges::count_if(numbers_, [&row](const Number& number) {
    return std::isnan(row.numbers[0][number.feature]);
  });
  return gaps > 0 ? static_cast<double>(gaps) / static_cast<double>(columns()) : 0;
}

void Transform::Describe(const Schema& schema, Tables& tables) const {
  for (const Number& number : numbers_) {
    const std::string bent =
        fmt::format("asinh((x {} {:.6g}) / {:.6g})", number.centre < 0 ? '+' : '-',
                    std::abs(number.centre), 1 / number.rate);
    tables.push_back({.name = "transform",
                      .feature = schema.number(number.feature).name,
                      .text = number.bent ? bent : "x"});
  }
}

void Transform::Save(Arrays& arrays) const {
  Matrix numbers(numbers_.size(), 6);
  for (std::size_t j = 0; const auto& [feature, bent, centre, rate, mean, scale] : numbers_) {
    const std::array row{static_cast<double>(feature), bent ? 1.0 : 0.0, centre, rate, mean, scale};
    std::ranges::copy(row, numbers[j++].begin());
  }

  Matrix indicators(indicators_.size(), 2);
  for (std::size_t j = 0; j < indicators_.size(); ++j) {
    indicators[j][0] = static_cast<double>(indicators_[j].feature);
    indicators[j][1] = indicators_[j].level + 1;
  }
  PutRows("transform/numbers", std::move(numbers), arrays);
  PutRows("transform/indicators", std::move(indicators), arrays);
  arrays.Put("transform/precision", precision_);
}

void Transform::Load(const Shape& shape, Arrays& arrays) {
  *this = Transform();
  const Matrix numbers = TakeRows("transform/numbers", shape.numbers, 6, arrays);
  for (std::size_t j = 0; j < numbers.rows(); ++j) {
    const std::span<const double> row = numbers[j];
    numbers_.push_back(
        {IndexBelow(shape.numbers, row[0]), row[1] != 0, row[2], row[3], row[4], row[5]});
  }

  const Matrix indicators =
      TakeRows("transform/indicators", shape.numbers + kMostLevels, 2, arrays);
  for (std::size_t j = 0; j < indicators.rows(); ++j) {
    const std::size_t level = IndexBelow(limits::kCategories + 1, indicators[j][1]);
    indicators_.push_back(
        {IndexBelow(limits::kFeatures, indicators[j][0]), static_cast<std::int32_t>(level) - 1});
  }
  precision_ = arrays.Take("transform/precision", numbers.rows(), numbers.rows());
}

}  // namespace efda
