// Learners of different features, fitted as one.
#pragma once

#include <memory>

#include "learn/setup.h"

namespace efda {

// Null if none of them has a scorer. Each scorer must be one that explains itself.
std::unique_ptr<Scorer> FitTogether(const Learners& learners, Effort effort);

}  // namespace efda
