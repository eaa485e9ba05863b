#include <array>
#include <cmath>

#include "numeric/kernels.h"
#include "numeric/kernels/eigen.h"
#include "numeric/kernels/vectors.h"
#include "numeric/pair_update.h"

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

void UpdatePairsOf(double higher, std::size_t count, const double* __restrict lowers,
                   const double* __restrict weights, double* __restrict means,
                   double* __restrict sums) {
  for (std::size_t j = 0; j < count; ++j) {
    pair::Update(weights[j], higher, lowers[j], means + pair::kFields * j,
                 sums + pair::kFields * j);
  }
}

// Takes the columns from `first` on, Count of Values at a time so that their sums stay in
// registers. Returns the first that is left.
template <typename Values, std::size_t Count>
std::size_t AddDeviationsFrom(std::size_t first, ConstView rows, std::span<const double> centre,
                              View<double> sums) {
  constexpr std::size_t kWidth = std::is_same_v<Values, double> ? 1 : kLanes<double>;
  for (; first + Count * kWidth <= rows.columns; first += Count * kWidth) {
    std::array<Values, Count> counts{};
    std::array<Values, Count> totals{};
    std::array<Values, Count> squares{};
    for (std::size_t row = 0; row < rows.rows; ++row) {
      for (std::size_t i = 0; i < Count; ++i) {
        const std::size_t j = first + i * kWidth;
        const Values difference = Load<Values>(&rows[row][j]) - Load<Values>(&centre[j]);
        const auto is_there = difference == difference;  // NOLINT(misc-redundant-expression)
        const Values deviation = is_there ? difference : Values{};
        counts[i] += is_there ? Values{} + 1 : Values{};
        totals[i] += deviation;
        squares[i] += deviation * deviation;
      }
    }

    for (std::size_t i = 0; i < Count; ++i) {
      AddTo(&sums[0][first + i * kWidth], counts[i]);
      AddTo(&sums[1][first + i * kWidth], totals[i]);
      AddTo(&sums[2][first + i * kWidth], squares[i]);
    }
  }
  return first;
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

// A gap is a value of weight 0, so that the pairs of one column are one loop without a branch.
void UpdatePairs(std::span<const double> row, double weight, View<double> means,
                 View<double> sums) {
  thread_local Matrix scratch;
  const std::span<double> values = scratch.Reuse(2, row.size())[0];
  const std::span<double> weights = scratch[1];
  for (std::size_t j = 0; j < row.size(); ++j) {
    values[j] = std::isnan(row[j]) ? 0 : row[j];
    weights[j] = std::isnan(row[j]) ? 0 : weight;
  }

  for (std::size_t i = 1; i < row.size(); ++i) {
    if (weights[i] == 0) continue;
    const std::size_t cell = pair::Cell(i, 0);
    UpdatePairsOf(row[i], i, values.data(), weights.data(), means[cell].data(), sums[cell].data());
  }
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
  // The processor reads ahead along only a few long rows at a time.
  const std::size_t step = rows.columns <= 64 ? rows.rows : 8;
  for (std::size_t row = 0; row < rows.rows; row += step) {
    const ConstView some = rows.Rows(row, std::min(step, rows.rows - row));
    std::size_t first = AddDeviationsFrom<Vector<double>, 2>(0, some, centre, sums);
    first = AddDeviationsFrom<Vector<double>, 1>(first, some, centre, sums);
    AddDeviationsFrom<double, 1>(first, some, centre, sums);
  }
}

}  // namespace efda::kernels
