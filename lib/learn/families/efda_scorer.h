// Scores that are linear in each feature's T(x): the sum of eta . T(x) - A(eta) over the features
// that have a value.
#pragma once

#include <memory>
#include <span>

#include "learn/family_fit.h"
#include "learn/scorer.h"

namespace efda {

// Null if no feature varies.
std::unique_ptr<Scorer> MakeEfdaScorer(std::span<const FamilyColumn> columns,
                                       std::span<const FamilyFit> fits);

}  // namespace efda
