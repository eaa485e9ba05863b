// Scores that are linear in each feature's T(x): the sum of eta . T(x) - A(eta) over the features
// that have a value.
#pragma once

#include <memory>
#include <span>

#include "learn/families/family_fit.h"
#include "learn/scorer.h"

namespace efda {

// fits[i] is of the numeric feature columns[i]. Null if no feature varies.
std::unique_ptr<Scorer> MakeEfdaScorer(const Indices& columns, std::span<const FamilyFit> fits);

}  // namespace efda
