// Learners of a distribution over outcomes for each class, independent of the other features.
#pragma once

#include <memory>
#include <string>

#include "learn/learner.h"
#include "stats/shrinkage.h"

namespace efda {

// For the categorical features. A level that no labelled row has had counts as missing. If it
// `counts_tokens`, it learns texts, times, sparse vectors and levels without a name too.
std::unique_ptr<Learner> MakeCategories(Estimator estimator, bool counts_tokens);

// For the count features of one `type`, which are declared in `schema`. A missing count is 0.
std::unique_ptr<Learner> MakeMultinomialGroup(const Schema& schema, const std::string& type,
                                              Estimator estimator);

}  // namespace efda
