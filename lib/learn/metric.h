// A pooled covariance in the form that discriminants need: in standard units, with its inverse.
// The covariance of features i and j is correlation[i][j] / (scale[i] * scale[j]).
#pragma once

#include <vector>

#include "numeric/matrix.h"
#include "stats/moments.h"
#include "stats/shrinkage.h"

namespace efda {

struct Metric {
  std::vector<double> centre;  // The mean of all rows.
  std::vector<double> scale;   // 1 / standard deviation, or 0 for a feature that is left out.
  Matrix correlation;
  Matrix precision;  // The inverse of `correlation` or, if `singular`, a pseudo-inverse.
  bool singular = false;

  double features = 0;   // How many are not left out.
  double shrinkage = 0;  // Of the correlations towards 0.

  // The expected squared distance of a new row from its class mean, per feature. It is 1 for the
  // true covariance, and more for an estimate, which flatters the rows that it came from.
  double inflation = 1;

  // What log-odds are multiplied by, so that they hold for new rows.
  double confidence = 1;
};

// From moments with pooled scatter.
Metric EstimateMetric(const Moments& moments, Estimator estimator);

}  // namespace efda
