#include "charts/axis.h"

#include <algorithm>
#include <cmath>

namespace efda::charts {
namespace {

constexpr std::size_t kValuesPerOutlier = 200;  // At each end.

// Values are skewed if they reach so much further above their median than below it.
constexpr double kSkew = 6;

}  // namespace

Axis Axis::Linear(double low, double high, std::size_t count) {
  const bool are_apart = high - low > std::max(1e-13 * std::abs(high), 1e-25);
  if (!are_apart) return {};

  const double step = (high - low) / static_cast<double>(count);
  return {.first = low + step / 2, .step = step, .size = count};
}

Axis Axis::OfWholeNumbers(double low, double high, std::size_t count) {
  if (!std::isfinite(high - low)) return {};

  const double numbers = std::max(std::round(high) - std::round(low), 1.0) + 1;
  const double step = std::ceil(numbers / static_cast<double>(count));
  return {.first = std::round(low) + std::floor((step - 1) / 2),
          .step = step,
          .size = static_cast<std::size_t>(std::ceil(numbers / step)),
          .is_whole = true};
}

Axis Axis::Logarithmic(double low, double high, std::size_t count) {
  Axis axis = Linear(std::log10(low), std::log10(high), count);
  axis.is_logarithmic = true;
  return axis;
}

Axis Axis::Covering(const std::vector<double>& sorted, std::size_t count) {
  if (sorted.empty() || sorted.front() == sorted.back()) return {};

  std::size_t outliers = sorted.size() / kValuesPerOutlier;
  if (sorted[outliers] == sorted[sorted.size() - 1 - outliers]) outliers = 0;
  const double low = sorted[outliers];
  const double high = sorted[sorted.size() - 1 - outliers];
  const double median = sorted[sorted.size() / 2];

  // Near 1, the bins of a logarithmic axis would fall between whole numbers.
  const bool is_whole = std::ranges::all_of(sorted, [](double x) { return x == std::floor(x); });
  const bool is_skewed = low > 0 && high > 10 * low && high - median > kSkew * (median - low);
  if (is_skewed && (!is_whole || median > 10)) return Logarithmic(low, high, count);
  return is_whole ? OfWholeNumbers(low, high, count) : Linear(low, high, count);
}

std::vector<double> Axis::Values() const {
  std::vector<double> values(size);
  for (std::size_t i = 0; i < size; ++i) {
    const double place = first + static_cast<double>(i) * step;
    values[i] = is_logarithmic ? std::pow(10, place) : place;
  }
  return values;
}

// Whole numbers that lie between two bins go to the lower, and both ends belong to the axis.
std::optional<std::size_t> Axis::BinOf(double value) const {
  constexpr double kRounding = 1e-9;
  const double place = (is_logarithmic ? std::log10(value) : value) - (is_whole ? 0.25 : 0);
  const double bin = (place - first) / step + 0.5;
  const bool is_within = bin >= -kRounding && bin <= static_cast<double>(size) + kRounding;
  if (size == 0 || !is_within) return std::nullopt;
  return std::min(static_cast<std::size_t>(std::max(bin, 0.0)), size - 1);
}

}  // namespace efda::charts
