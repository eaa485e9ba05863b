#include <cmath>
#include <utility>

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/QR>

#include "numeric/kernels.h"
#include "numeric/kernels/eigen.h"
#include "numeric/kernels/products.h"
#include "numeric/parallel.h"

namespace efda::kernels {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

// A feature is a function of the others if they leave less than this share of its variance.
constexpr double kRankTolerance = 1e-11;

// Triangular matrices are taken so many rows or columns at a time.
constexpr std::size_t kBlock = 96;

// Up to this size, Eigen takes longer to prepare a factorisation than plain loops take to make it.
constexpr std::size_t kMostOfSmall = 64;

// F with F F' = correlation and as many columns as its rank, by Cholesky with diagonal pivots.
MatrixXd FullRankFactor(const MatrixXd& correlation) {
  const Index size = correlation.rows();
  MatrixXd factor(size, size);
  VectorXd unexplained = correlation.diagonal();

  Index rank = 0;
  for (Index pivot = 0; rank < size && unexplained.maxCoeff(&pivot) > kRankTolerance; ++rank) {
    factor.col(rank) = correlation.col(pivot);
    factor.col(rank).noalias() -= factor.leftCols(rank) * factor.row(pivot).head(rank).transpose();
    factor.col(rank) /= std::sqrt(unexplained[pivot]);
    unexplained -= factor.col(rank).cwiseAbs2();
    unexplained[pivot] = 0;
  }
  return factor.leftCols(rank);
}

void Subtract(double factor, std::span<const double> source, double* __restrict target) {
  for (std::size_t j = 0; j < source.size(); ++j) target[j] -= factor * source[j];
}

// Both replace a matrix, of which they read the lower triangle, by the inverse of its Cholesky
// factor. They may report success on NaN. In the first, the inverse grows in the columns that
// elimination has cleared.
bool InvertSmallFactor(View<double> matrix) {
  for (std::size_t p = 0; p < matrix.rows; ++p) {
    const std::span<double> pivot = matrix[p];
    if (pivot[p] <= 0 || std::isinf(pivot[p])) return false;

    const double factor = 1 / std::sqrt(std::exchange(pivot[p], 1));
    for (std::size_t i = p + 1; i < matrix.rows; ++i) pivot[i] = std::exchange(matrix[i][p], 0);
    for (double& value : pivot) value *= factor;
    for (std::size_t i = p + 1; i < matrix.rows; ++i) Subtract(pivot[i], pivot, matrix[i].data());
    std::ranges::fill(pivot.subspan(p + 1), 0);
  }
  return true;
}

bool InvertLargeFactor(View<double> matrix) {
  const Eigen::LLT<MatrixXd> cholesky(AsMatrix(matrix));
  if (cholesky.info() != Eigen::Success) return false;

  // The inverse is lower triangular too, so its later columns need only a corner of the factor.
  MatrixXd inverse = MatrixXd::Identity(cholesky.rows(), cholesky.rows());
  const auto solve = [&](std::size_t first, std::size_t count) {
    const auto size = static_cast<Index>(matrix.rows - first);
    const auto corner = cholesky.matrixLLT().bottomRightCorner(size, size);
    corner.triangularView<Eigen::Lower>().solveInPlace(
        inverse.bottomRightCorner(size, size).leftCols(static_cast<Index>(count)));
  };
  ForEachStretch(matrix.rows, kBlock, ProductNs<double>(matrix.rows, matrix.rows, matrix.rows / 4),
                 solve);
  AsMatrix(matrix) = inverse;
  return true;
}

bool InvertFactor(View<double> matrix) {
  return (matrix.rows <= kMostOfSmall ? InvertSmallFactor(matrix) : InvertLargeFactor(matrix)) &&
         std::isfinite(AsMatrix(matrix).sum());
}

}  // namespace

// It is W' W for a lower triangular W, whose first rows reach only the first columns.
bool Invert(View<double> matrix) {
  if (!InvertFactor(matrix)) return false;

  Matrix inverse(matrix.rows, matrix.rows);
  for (std::size_t first = 0; first < matrix.rows; first += kBlock) {
    const std::size_t count = std::min(kBlock, matrix.rows - first);
    AddGram(matrix.Rows(first, count).Left(first + count), inverse.view());
  }
  AsMatrix(matrix) = AsMatrix(inverse.view()).selfadjointView<Eigen::Lower>();
  return std::isfinite(AbsoluteSum(inverse.values()));
}

double Whiten(View<double> matrix) {
  return InvertFactor(matrix) ? -2 * AsMatrix(matrix).diagonal().array().log().sum() : NAN;
}

void RaiseEigenvalues(View<double> matrix, std::span<const double> noise) {
  const Eigen::SelfAdjointEigenSolver<MatrixXd> eigen(MatrixXd(AsMatrix(matrix)));
  MatrixXd half = eigen.eigenvectors();
  const VectorXd& values = eigen.eigenvalues();
  const VectorXd noises = half.cwiseAbs2().transpose() * AsArray(noise).matrix();
  for (Index i = 0; i < half.cols(); ++i) {
    // Rounding chooses among the eigenvectors of a repeated eigenvalue, so they share their noise.
    const VectorXd is_equal = ((values.array() - values[i]).abs() < 1e-7).cast<double>();
    const double along = noises.dot(is_equal) / is_equal.sum();
    const double raised = values[i] + std::sqrt(values[i] * values[i] + along);
    half.col(i) *= std::sqrt(std::max(raised, 0.0) / 2);
  }
  AsMatrix(matrix).noalias() = half * half.transpose();
}

void LeadingDirections(ConstView spread, ConstView precision, View<double> directions,
                       std::span<double> values) {
  // Any F with F' F = spread' spread will do, so take a small one.
  MatrixXd factor = AsMatrix(spread);
  if (factor.rows() > factor.cols()) {
    const Eigen::HouseholderQR<MatrixXd> qr(factor);
    factor = qr.matrixQR().topRows(factor.cols()).triangularView<Eigen::Upper>();
  }

  // For an eigenvector u of F P F', w = P F' u / sqrt(value).
  const MatrixXd solved = factor * AsMatrix(precision);
  const Eigen::SelfAdjointEigenSolver<MatrixXd> eigen(MatrixXd(solved * factor.transpose()));
  const Index last = factor.rows() - 1;
  for (Index i = 0; i < static_cast<Index>(values.size()); ++i) {
    const double value = eigen.eigenvalues()[last - i];
    const bool is_noise = !std::isfinite(value) || value <= 1e-14 * eigen.eigenvalues()[last];
    AsArray(values)[i] = is_noise ? 0 : value;
    AsMatrix(directions).row(i).setZero();
    if (is_noise) continue;
    AsMatrix(directions).row(i) =
        (solved.transpose() * eigen.eigenvectors().col(last - i)).transpose() / std::sqrt(value);
  }
}

std::size_t PseudoInvert(View<double> correlation, std::span<const double> deviations) {
  const MatrixXd original = AsMatrix(correlation);
  if (original.size() == 0) return 0;
  if (Invert(correlation) && AsMatrix(correlation).diagonal().maxCoeff() * kRankTolerance < 1) {
    return correlation.rows;
  }

  // With S = G G' and G = Q T of full column rank, S+ = H' H for H = inverse(T) Q'.
  const VectorXd scales = AsArray(deviations) / AsArray(deviations).maxCoeff();
  const Eigen::HouseholderQR<MatrixXd> qr(scales.asDiagonal() * FullRankFactor(original));
  const Index rank = qr.cols();

  MatrixXd basis = MatrixXd::Identity(qr.rows(), rank);
  basis.applyOnTheLeft(qr.householderQ());
  MatrixXd half = basis.transpose() * scales.asDiagonal();
  qr.matrixQR().topRows(rank).triangularView<Eigen::Upper>().solveInPlace(half);

  AsMatrix(correlation).noalias() = half.transpose() * half;
  return static_cast<std::size_t>(rank);
}

}  // namespace efda::kernels
