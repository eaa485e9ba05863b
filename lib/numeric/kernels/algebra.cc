#include <cmath>

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/QR>

#include "numeric/kernels.h"
#include "numeric/kernels/eigen.h"

namespace efda::kernels {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

// A feature is a function of the others if they leave less than this share of its variance.
constexpr double kRankTolerance = 1e-11;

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

}  // namespace

void AddProduct(ConstView left, ConstView right, View<double> result) {
  AsMatrix(result).noalias() += AsMatrix(left) * AsMatrix(right).transpose();
}

bool Invert(View<double> matrix) {
  const Eigen::LLT<MatrixXd> cholesky(AsMatrix(matrix));
  if (cholesky.info() != Eigen::Success) return false;

  MatrixXd inverse = MatrixXd::Identity(cholesky.rows(), cholesky.rows());
  cholesky.solveInPlace(inverse);
  AsMatrix(matrix) = inverse.transpose();
  return inverse.allFinite();  // The factorisation reports success on NaN.
}

double Whiten(View<double> matrix) {
  const Eigen::LLT<MatrixXd> cholesky(AsMatrix(matrix));
  if (cholesky.info() != Eigen::Success) return NAN;

  MatrixXd whitener = MatrixXd::Identity(cholesky.rows(), cholesky.rows());
  cholesky.matrixL().solveInPlace(whitener);
  AsMatrix(matrix) = whitener;
  return whitener.allFinite() ? -2 * whitener.diagonal().array().log().sum() : NAN;
}

void RaiseEigenvalues(View<double> matrix, std::span<const double> noise) {
  const Eigen::SelfAdjointEigenSolver<MatrixXd> eigen(MatrixXd(AsMatrix(matrix)));
  MatrixXd half = eigen.eigenvectors();
  for (Index i = 0; i < half.cols(); ++i) {
    const double value = eigen.eigenvalues()[i];
    const double along = (half.col(i).array().square() * AsArray(noise)).sum();
    half.col(i) *= std::sqrt(std::max(value + std::sqrt(value * value + along), 0.0) / 2);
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
