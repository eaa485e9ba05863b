#include <cmath>

#include "numeric/kernels.h"
#include "numeric/kernels/eigen.h"

namespace efda::kernels {
namespace {

// `before` is the weight behind the mean. A first value becomes the mean exactly, so a constant
// column keeps a scatter of exactly 0.
inline double Step(double value, double weight, double before, double& mean) {
  const double share = weight / (before + weight);
  const double deviation = value - mean;
  mean += share * deviation;
  return std::sqrt(before * share) * deviation;
}

void UpdateComplete(std::size_t columns, const double* __restrict values, double weight,
                    double before, double* __restrict means, double* __restrict deviations) {
  for (std::size_t j = 0; j < columns; ++j) {
    deviations[j] = Step(values[j], weight, before, means[j]);
  }
}

void UpdateWithGaps(std::span<const double> values, double weight, std::span<double> observed,
                    std::span<double> means, std::span<double> deviations) {
  for (std::size_t j = 0; j < values.size(); ++j) {
    const bool missing = std::isnan(values[j]);
    deviations[j] = Step(missing ? means[j] : values[j], weight, observed[j], means[j]);
    observed[j] += missing ? 0 : weight;
  }
}

}  // namespace

std::size_t UpdateMeans(ConstView rows, Labels labels, ClassMeans state, View<double> deviations) {
  std::size_t written = 0;
  for (std::size_t row = 0; row < rows.rows; ++row) {
    if (labels.classes[row] < 0) continue;
    const auto k = static_cast<std::size_t>(labels.classes[row]);
    const double weight = labels.weight(row);

    if (state.observed.rows == 0) {
      UpdateComplete(rows.columns, rows[row].data(), weight, state.weights[k],
                     state.means[k].data(), deviations[written].data());
    } else {
      UpdateWithGaps(rows[row], weight, state.observed[k], state.means[k], deviations[written]);
    }
    state.weights[k] += weight;
    ++written;
  }
  return written;
}

void AddGram(ConstView rows, View<double> gram, double factor) {
  if (rows.rows == 0 || rows.columns == 0) return;
  AsMatrix(gram).selfadjointView<Eigen::Lower>().rankUpdate(AsMatrix(rows).transpose(), factor);
}

void AddOuter(double factor, std::span<const double> vector, View<double> matrix) {
  for (std::size_t row = 0; row < matrix.rows; ++row) {
    AsArray(matrix[row]) += factor * (vector[row] * AsArray(vector));
  }
}

void AddSquares(ConstView deviations, Labels labels, View<double> sums, double factor) {
  std::size_t next = 0;
  for (const std::int32_t k : labels.classes) {
    if (k < 0) continue;
    AsArray(sums[static_cast<std::size_t>(k)]) += factor * AsArray(deviations[next++]).square();
  }
}

void AddDeviations(ConstView rows, std::span<const double> centre, View<double> sums) {
  // A few columns at a time, so that their sums stay in registers. False if they have a gap.
  constexpr std::size_t kWidth = 8;
  const auto add = [&](std::size_t first) {
    using Chunk = Eigen::Array<double, kWidth, 1>;
    const Chunk origin = Eigen::Map<const Chunk>(&centre[first]);
    Chunk total = Chunk::Zero();
    Chunk squares = Chunk::Zero();
    for (std::size_t row = 0; row < rows.rows; ++row) {
      const Chunk deviations = Eigen::Map<const Chunk>(&rows[row][first]) - origin;
      total += deviations;
      squares += deviations.square();
    }
    if (total.hasNaN()) return false;

    Eigen::Map<Chunk>(&sums[0][first]) += static_cast<double>(rows.rows);
    Eigen::Map<Chunk>(&sums[1][first]) += total;
    Eigen::Map<Chunk>(&sums[2][first]) += squares;
    return true;
  };

  for (std::size_t first = 0; first < rows.columns; first += kWidth) {
    const std::size_t end = std::min(first + kWidth, rows.columns);
    if (end - first == kWidth && add(first)) continue;
    for (std::size_t row = 0; row < rows.rows; ++row) {
      for (std::size_t j = first; j < end; ++j) {
        const double deviation = rows[row][j] - centre[j];
        if (std::isnan(deviation)) continue;
        ++sums[0][j];
        sums[1][j] += deviation;
        sums[2][j] += deviation * deviation;
      }
    }
  }
}

}  // namespace efda::kernels
