// Linear discriminant analysis of the numeric features: Gaussian classes with one covariance.
#pragma once

#include <memory>

#include "learn/learner.h"
#include "stats/shrinkage.h"

namespace efda {

std::unique_ptr<Learner> MakeLda(Estimator estimator);

}  // namespace efda
