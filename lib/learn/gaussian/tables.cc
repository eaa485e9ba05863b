#include "learn/gaussian/tables.h"

#include <cmath>

#include "learn/marginals.h"

namespace efda {
namespace {

void ScaleColumns(Matrix& matrix, std::span<const double> scale) {
  for (std::size_t row = 0; row < matrix.rows(); ++row) {
    std::ranges::transform(matrix[row], scale, matrix[row].begin(), std::multiplies());
  }
}

// Around 0 in the features' own units: the score is x . coefficients[k] + intercepts[k].
void DescribeScores(const Discriminants& fit, const Names& names,
                    std::span<const double> log_priors, Tables& tables) {
  Matrix centre = RowOf(fit.centre);
  ScaleColumns(centre, fit.metric->scale);
  const Matrix common = Product(centre, fit.metric->precision);

  Matrix coefficients = fit.weights;
  Matrix intercepts(log_priors.size(), 1);
  for (std::size_t k = 0; k < log_priors.size(); ++k) {
    const std::span<double> weights = coefficients[k];
    kernels::AddScaled(fit.confidence, common[0], weights);
    const double square = kernels::Dot(weights, centre[0]) + kernels::Dot(weights, fit.offsets[k]);
    intercepts[k][0] = log_priors[k] - square / 2;
  }
  ScaleColumns(coefficients, fit.metric->scale);

  tables.push_back({"coefficients", {}, names.classes, names.features, std::move(coefficients)});
  tables.push_back({"intercepts", {}, names.classes, {"intercept"}, std::move(intercepts)});
}

}  // namespace

void DescribeMoments(const Moments& moments, const Names& names, Tables& tables) {
  Matrix sums = moments.means();
  Matrix means = moments.means();
  for (std::size_t k = 0; k < moments.classes(); ++k) {
    for (std::size_t j = 0; j < moments.columns(); ++j) {
      sums[k][j] *= moments.observed(k, j);
      if (moments.observed(k, j) == 0) means[k][j] = NAN;
    }
  }

  Matrix scatter = moments.scatter();
  for (std::size_t i = 0; i < scatter.rows(); ++i) {
    for (std::size_t j = 0; j < i; ++j) scatter[j][i] = scatter[i][j];
  }

  tables.push_back({"sums", {}, names.classes, names.features, std::move(sums)});
  tables.push_back({"means", {}, names.classes, names.features, std::move(means)});
  tables.push_back({"pooled_scatter", {}, names.features, names.features, std::move(scatter)});
}

Matrix InOwnUnits(Matrix covariance, const Metric& metric) {
  const std::vector<double>& scale = metric.scale;
  for (std::size_t i = 0; i < scale.size(); ++i) {
    for (std::size_t j = 0; j < scale.size(); ++j) {
      covariance[i][j] = scale[i] > 0 && scale[j] > 0 ? covariance[i][j] / scale[i] / scale[j] : 0;
    }
  }
  return covariance;
}

void AddNormals(const Moments& moments, std::size_t row, const Matrix& covariance,
                const Places& columns, std::size_t k, Marginals& marginals) {
  for (std::size_t j = 0; j < columns.size(); ++j) {
    const double mean = moments.observed(row, j) > 0 ? moments.means()[row][j] : NAN;
    marginals.Add(static_cast<std::size_t>(columns[j]), k,
                  {moments.weights()[row], mean, covariance[j][j]});
  }
}

void DescribeDiscriminants(const Discriminants& discriminants, const Names& names,
                           std::span<const double> log_priors, Tables& tables) {
  const Metric& metric = *discriminants.metric;
  tables.push_back({"pooled_covariance",
                    {},
                    names.features,
                    names.features,
                    InOwnUnits(metric.covariance, metric)});
  DescribeScores(discriminants, names, log_priors, tables);

  Projection projection = discriminants.Project();
  ScaleColumns(projection.directions, metric.scale);
  const std::vector<std::string> axes = AxisNames(projection.shares.size());
  tables.push_back({"directions", {}, axes, names.features, std::move(projection.directions)});
  tables.push_back({"shares", {}, axes, {"share"}, Transposed(RowOf(projection.shares))});
}

}  // namespace efda
