// Scores for classes that are each a mixture of subclasses.
#pragma once

#include <memory>
#include <vector>

#include "learn/scorer.h"

namespace efda {

// `inner` scores the subclasses, class after class. `counts` says how many each class has, and
// `log_shares` has each subclass's share of its class.
std::unique_ptr<Scorer> MakeMixtureScorer(std::unique_ptr<Scorer> inner, Indices counts,
                                          std::vector<double> log_shares);

}  // namespace efda
