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

void AddGram(ConstView rows, View<double> gram) {
  if (rows.rows == 0 || rows.columns == 0) return;
  AsMatrix(gram).selfadjointView<Eigen::Lower>().rankUpdate(AsMatrix(rows).transpose());
}

void AddSquares(ConstView deviations, Labels labels, View<double> sums) {
  std::size_t next = 0;
  for (const std::int32_t k : labels.classes) {
    if (k >= 0) AsArray(sums[static_cast<std::size_t>(k)]) += AsArray(deviations[next++]).square();
  }
}

}  // namespace efda::kernels
