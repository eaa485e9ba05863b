// The vector kernels. Their one source is compiled once for each instruction set, into shared
// libraries among which the loader chooses. No Eigen type crosses this header. Large products
// and factorisations use several cores, and give the same result with any number of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "numeric/matrix.h"

#pragma GCC visibility push(default)

namespace efda::kernels {

// The build that was loaded: "avx512", "avx2" or "portable".
const char* InstructionSet();

// Element by element.

void Widen(std::span<const float> values, std::span<double> wide);
void Log(std::span<double> values);
void Exp(std::span<double> values);

// The sum of |value|: NaN if a value is missing, and large if one is large.
double AbsoluteSum(std::span<const double> values);

// Whether, in each column, every value lies within the bounds and, where `whole` is 1, is a whole
// number. NaN passes.
bool AllWithin(ConstView rows, std::span<const double> lowest, std::span<const double> highest,
               std::span<const double> whole);

double Dot(std::span<const double> left, std::span<const double> right);

// target += factor * source.
void AddScaled(double factor, std::span<const double> source, std::span<double> target);

// target += share * (source - target).
void MoveTowards(std::span<const double> source, double share, std::span<double> target);

// The squared distance of each row from a point.
void SquaredDistances(ConstView rows, std::span<const double> point, std::span<double> distances);

// The row and column of the first least value below the diagonal. There are two rows or more.
std::pair<std::size_t, std::size_t> LeastBelowDiagonal(ConstView matrix);

// Statistics.

// Each row's class, or a negative number for none; and each row's weight, or none for all 1.
struct Labels {
  std::span<const std::int32_t> classes;
  std::span<const double> weights;
  std::span<const double> targets;  // Each row's label, where labels are numbers.

  [[nodiscard]] double weight(std::size_t row) const { return weights.empty() ? 1 : weights[row]; }

  [[nodiscard]] Labels Rows(std::size_t first, std::size_t count) const {
    const auto part = [=](auto all) { return all.empty() ? all : all.subspan(first, count); };
    return {part(classes), part(weights), part(targets)};
  }
};

struct ClassMeans {
  std::span<double> weights;
  View<double> means;
  View<double> observed;  // The weight behind each mean. No rows while no value has been missing.
};

// Welford's update: moves each labelled row's class mean, and writes the deviation z for which z z'
// is what the row adds to the centred scatter. A missing value has z = 0. Returns how many it
// wrote.
std::size_t UpdateMeans(ConstView rows, Labels labels, ClassMeans state, View<double> deviations);

// Adds factor * rows' rows to the lower triangle of `gram`, and leaves the rest as it is.
void AddGram(ConstView rows, View<double> gram, double factor = 1);

// Adds factor * each squared row to the row of `sums` for its class; `labels` is as for
// UpdateMeans.
void AddSquares(ConstView deviations, Labels labels, View<double> sums, double factor);

// Adds a row to the moments of each pair of columns that it has, as in numeric/pair_update.h.
void UpdatePairs(std::span<const double> row, double weight, View<double> means, View<double> sums);

// Over the values that are there, adds to the three rows of `sums`: their count, their deviations
// from the centre, and the squares of those.
void AddDeviations(ConstView rows, std::span<const double> centre, View<double> sums);

// Linear algebra.

// result += left * right'.
void AddProduct(ConstView left, ConstView right, View<double> result);

// result += the squared distance of each row of `left` from each row of `right`.
void AddSquaredDistances(ConstView left, ConstView right, View<double> result);

// matrix += factor * vector vector', exactly symmetric.
void AddOuter(double factor, std::span<const double> vector, View<double> matrix);

// Inverts a symmetric positive definite matrix in place. False, and garbage, if it is not one.
bool Invert(View<double> matrix);

// Replaces a symmetric positive definite S by a lower triangular W with W' W = inverse(S), and
// returns log det S. NaN, and garbage, if it is not one.
double Whiten(View<double> matrix);

// Smoothly raises each eigenvalue of a symmetric matrix to above 0, and an eigenvalue of 0 to half
// the root of the noise along its eigenvector. `noise` has a variance for each axis.
void RaiseEigenvalues(View<double> matrix, std::span<const double> noise);

// Solves spread' spread w = value inverse(precision) w for the largest values, as many as there is
// room for: at most min(rows, columns) of `spread`. Each w has unit length under
// inverse(precision), or is 0 with its value if that is rounding noise.
void LeadingDirections(ConstView spread, ConstView precision, View<double> directions,
                       std::span<double> values);

// For the covariance S = D R D, with R a correlation matrix of any rank and D = diag(deviations):
// replaces R by D S+ D, where S+ is the Moore-Penrose inverse. Returns the rank.
std::size_t PseudoInvert(View<double> correlation, std::span<const double> deviations);

// Scoring.

// No finite log score gives a probability below exp(this), so odds stay finite in float32.
inline constexpr double kLowestLogRatio = -80;

// Each row's softmax. Overwrites `scores`. A row needs a finite score, and may have -infinity.
void Softmax(View<double> scores, View<float> probabilities);

// Some rows, and the columns that each of them lacks.
struct Gaps {
  std::span<const std::size_t> columns;
  std::span<const std::size_t> rows;
};

// Turns those rows' linear discriminants, which took each gap for 0, into those of the columns that
// are there. The classes share the precision `confidence` * `precision`. False, with no change, if
// the gaps' part of it is singular.
bool IntegrateOut(const Gaps& gaps, ConstView precision, double confidence, ConstView weights,
                  ConstView rows, View<double> scores);

// Of each row of probabilities: the first class of the highest, that, and the sum of squares.
void Summarise(View<const float> probabilities, std::span<std::int32_t> tops,
               std::span<float> highest, std::span<double> squares);

// Weights in float32, in the order in which this build of SinglePosteriors() reads them.
Grid<float> Arrange(ConstView weights);

// Scores z . weights[k] + biases[k], where z = (row - centre) * scale.
struct SingleForm {
  std::span<const double> centre;
  std::span<const double> scale;
  View<const float> weights;  // From Arrange().
  std::span<const float> biases;
  float largest_norm = 0;  // Of a class's weights.
};

// The softmax of a linear form, in float32. Lists in `unsure`, and counts, the rows for which it
// cannot promise probabilities within 5e-5 of float64's; rows with a missing value are among them.
std::size_t SinglePosteriors(ConstView rows, const SingleForm& form, View<float> probabilities,
                             std::span<std::size_t> unsure);

}  // namespace efda::kernels

#pragma GCC visibility pop

namespace efda {

// For scores that may have overflowed: NaN becomes the lowest.
inline void MakeFinite(View<double> scores) {
  constexpr double kHuge = 1e300;
  const std::size_t size =
      scores.rows == 0 ? 0 : (scores.rows - 1) * scores.stride + scores.columns;
  if (kernels::AbsoluteSum({scores.data, size}) <= kHuge) return;
  for (std::size_t row = 0; row < scores.rows; ++row) {
    for (double& score : scores[row]) score = score >= -kHuge ? std::min(score, kHuge) : -kHuge;
  }
}

// left * right'.
inline Matrix Product(ConstView left, ConstView right) {
  Matrix product(left.rows, right.rows);
  kernels::AddProduct(left, right, product.view());
  return product;
}

}  // namespace efda
