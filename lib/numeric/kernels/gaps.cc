#include <cmath>

#include "numeric/kernels.h"
#include "numeric/kernels/vectors.h"

namespace efda::kernels {
namespace {

constexpr std::size_t kStep = kLanes<double>;

// Gaussian elimination of a matrix whose left square is symmetric, and whose rows are whole
// vectors. What it leaves below the diagonal has no meaning. False unless that square is positive
// definite.
bool Eliminate(View<double> matrix) {
  for (std::size_t p = 0; p < matrix.rows; ++p) {
    const double* pivot = matrix[p].data();
    if (pivot[p] <= 0 || !std::isfinite(pivot[p])) return false;

    const double inverse = -1 / pivot[p];
    for (std::size_t i = p + 1; i < matrix.rows; ++i) {
      const double factor = inverse * pivot[i];
      for (std::size_t j = i / kStep * kStep; j < matrix.columns; j += kStep)
        AddTo(&matrix[i][j], factor * Load<Vector<double>>(pivot + j));
    }
  }
  return true;
}

}  // namespace

// With P the precision, G the gaps and z zero there, the integral adds g' inverse(P_GG) g / 2 to a
// class's score, where g = w_G - P_G z. The part without w is the same for all classes.
bool IntegrateOut(const Gaps& gaps, ConstView precision, double confidence, ConstView weights,
                  ConstView rows, View<double> scores) {
  const std::size_t size = gaps.columns.size();
  const std::size_t of_rows = size + weights.rows;
  const std::size_t width = (of_rows + gaps.rows.size() + kStep - 1) / kStep * kStep;

  // Side by side: P_GG, each class's w_G, and each row's P_G z.
  thread_local Matrix scratch;
  const View<double> matrix = scratch.Reuse(size, width);
  for (std::size_t i = 0; const std::size_t gap : gaps.columns) {
    const std::span<double> own = matrix[i++];
    std::size_t j = 0;
    for (const std::size_t other : gaps.columns) own[j++] = confidence * precision[gap][other];
    for (std::size_t k = 0; k < weights.rows; ++k) own[j++] = weights[k][gap];
    for (const std::size_t row : gaps.rows) own[j++] = confidence * Dot(precision[gap], rows[row]);
    while (j < width) own[j++] = 0;
  }
  if (!Eliminate(matrix)) return false;

  for (std::size_t member = 0; member < gaps.rows.size(); ++member) {
    double* __restrict own = scores[gaps.rows[member]].data();
    for (std::size_t i = 0; i < size; ++i) {
      const double inverse = 1 / matrix[i][i];
      const double pull = matrix[i][of_rows + member];
      const double* __restrict of_classes = &matrix[i][size];
      for (std::size_t k = 0; k < weights.rows; ++k)
        own[k] += inverse * of_classes[k] * (of_classes[k] / 2 - pull);
    }
  }
  return true;
}

}  // namespace efda::kernels
