// Scores for Gaussian classes that share one covariance. A missing value is integrated out.
#pragma once

#include <memory>

#include "learn/gaussian/discriminants.h"
#include "learn/scorer.h"

namespace efda {

// Null if no feature varies.
std::unique_ptr<Scorer> MakeLdaScorer(Discriminants discriminants);

}  // namespace efda
