// From tables of counts, each outcomes x classes, to each class's probability of each outcome.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "learn/table.h"
#include "stats/shrinkage.h"

namespace efda {

// Their logs, in the same shapes.
std::vector<Matrix> LogProbabilities(std::span<const Matrix> counts, Estimator estimator);

// sums, parameters and natural_parameters, each like `model` but for its name and values.
void DescribeOutcomes(const Table& model, const Matrix& counts, const Matrix& logs, Tables& tables);

}  // namespace efda
