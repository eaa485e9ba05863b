// The categorical features: a distribution over the levels for each class, independent of the other
// features. A level that no labelled row has had counts as missing.
#pragma once

#include <memory>

#include "learn/learner.h"
#include "stats/shrinkage.h"

namespace efda {

std::unique_ptr<Learner> MakeCategories(Estimator estimator);

}  // namespace efda
