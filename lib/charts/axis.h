// The values at which a numeric feature is drawn. Each is the middle of a bin.
#pragma once

#include <optional>
#include <vector>

namespace efda::charts {

struct Axis {
  // Each has at most `count` values, and none if its ends are not apart.
  static Axis Linear(double low, double high, std::size_t count);
  static Axis OfWholeNumbers(double low, double high, std::size_t count);
  static Axis Logarithmic(double low, double high, std::size_t count);

  // Covers all but the outliers of some values, in rising order.
  static Axis Covering(const std::vector<double>& sorted, std::size_t count);

  [[nodiscard]] std::vector<double> Values() const;
  [[nodiscard]] std::optional<std::size_t> BinOf(double value) const;

  double first = 0;  // On a logarithmic axis, this and the step are of log10(value).
  double step = 0;
  std::size_t size = 0;
  bool is_whole = false;
  bool is_logarithmic = false;
};

}  // namespace efda::charts
