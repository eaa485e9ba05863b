// How a feature's family shows itself.
#pragma once

#include "learn/families/family_fit.h"
#include "learn/table.h"

namespace efda {

// sums, parameters, natural_parameters, standard_errors and moments. Takes each class's A(eta) from
// its intercept, if the feature is scored.
void DescribeFamily(const FamilyFit& fit, const std::string& feature,
                    const std::vector<std::string>& classes, std::span<double> intercepts,
                    Tables& tables);

}  // namespace efda
