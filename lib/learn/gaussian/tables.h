// How the Gaussian kinds show themselves.
#pragma once

#include <string>
#include <vector>

#include "learn/gaussian/discriminants.h"
#include "learn/table.h"

namespace efda {

struct Marginals;

struct Names {
  const std::vector<std::string>& classes;
  std::vector<std::string> features;
};

// sums, means and pooled_scatter.
void DescribeMoments(const Moments& moments, const Names& names, Tables& tables);

// From standard units into the features' own.
Matrix InOwnUnits(Matrix covariance, const Metric& metric);

// pooled_covariance, coefficients, intercepts, directions and shares.
void DescribeDiscriminants(const Discriminants& discriminants, const Names& names,
                           std::span<const double> log_priors, Tables& tables);

// Adds a row of the moments, with these variances, to class k's mixtures for `columns`.
void AddNormals(const Moments& moments, std::size_t row, const Matrix& covariance,
                const Places& columns, std::size_t k, Marginals& marginals);

}  // namespace efda
