// Exponential family discriminant analysis of the numeric features: each has its own family, and
// they are independent within a class.
#pragma once

#include <memory>

#include "learn/learner.h"
#include "stats/shrinkage.h"

namespace efda {

std::unique_ptr<Learner> MakeEfda(Estimator estimator);

}  // namespace efda
