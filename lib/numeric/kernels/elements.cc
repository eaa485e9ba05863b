#include <cmath>

#include "numeric/kernels.h"
#include "numeric/kernels/eigen.h"

namespace efda::kernels {
namespace {

// The last values are read twice, in place of one by one.
double LeastOf(std::span<const double> values) {
  constexpr std::size_t kAtOnce = 8;
  using Chunk = Eigen::Array<double, kAtOnce, 1>;
  if (values.size() < kAtOnce) return std::ranges::min(values);

  Chunk least = Eigen::Map<const Chunk>(values.last(kAtOnce).data());
  for (std::size_t first = 0; first + kAtOnce < values.size(); first += kAtOnce) {
    least = least.min(Eigen::Map<const Chunk>(&values[first]));
  }
  return least.minCoeff();
}

}  // namespace

const char* InstructionSet() {
#if defined(EFDA_WIDE_VECTORS)
  return "wide";
#elif defined(EIGEN_VECTORIZE_AVX512)
  return "avx512";
#elif defined(EIGEN_VECTORIZE_AVX2)
  return "avx2";
#else
  return "portable";
#endif
}

void Widen(std::span<const float> values, std::span<double> wide) {
  AsArray(wide) = AsArray(values).cast<double>();
}

void Log(std::span<double> values) {
  InPlace(values, [](const auto& chunk) { return chunk.log(); });
}

void Exp(std::span<double> values) {
  InPlace(values, [](const auto& chunk) { return chunk.exp(); });
}

double AbsoluteSum(std::span<const double> values) { return AsArray(values).abs().sum(); }

bool AllWithin(ConstView rows, std::span<const double> lowest, std::span<const double> highest,
               std::span<const double> whole) {
  std::int64_t faults = 0;
  for (std::size_t row = 0; row < rows.rows; ++row) {
    const double* values = rows[row].data();
    for (std::size_t j = 0; j < rows.columns; ++j) {
      const double fraction = whole[j] * std::abs(values[j] - std::nearbyint(values[j]));
      faults += static_cast<std::int64_t>(values[j] < lowest[j]) +
                static_cast<std::int64_t>(values[j] > highest[j]) +
                static_cast<std::int64_t>(fraction > 0);
    }
  }
  return faults == 0;
}

double Dot(std::span<const double> left, std::span<const double> right) {
  return (AsArray(left) * AsArray(right)).sum();
}

void AddScaled(double factor, std::span<const double> source, std::span<double> target) {
  AsArray(target) += factor * AsArray(source);
}

void MoveTowards(std::span<const double> source, double share, std::span<double> target) {
  AsArray(target) += share * (AsArray(source) - AsArray(target));
}

void SquaredDistances(ConstView rows, std::span<const double> point, std::span<double> distances) {
  for (std::size_t row = 0; row < rows.rows; ++row) {
    distances[row] = (AsArray(rows[row]) - AsArray(point)).square().sum();
  }
}

std::pair<std::size_t, std::size_t> LeastBelowDiagonal(ConstView matrix) {
  std::size_t best = 1;
  double least = matrix[1][0];
  for (std::size_t row = 2; row < matrix.rows; ++row) {
    const double own = LeastOf(matrix[row].first(row));
    if (own < least) best = row;
    least = std::min(least, own);
  }
  const std::span<const double> values = matrix[best].first(best);
  return {best, std::ranges::min_element(values) - values.begin()};
}

}  // namespace efda::kernels
