// What a kind of model is made from, and into.
#pragma once

#include <memory>
#include <vector>

#include "base/options.h"
#include "learn/learner.h"
#include "stats/shrinkage.h"

namespace efda {

struct Setup {
  Options& options;  // The kind takes those that it knows.
  Estimator estimator;
  Schema& schema;  // With the declared features.
};

// Their scores add up.
using Learners = std::vector<std::unique_ptr<Learner>>;

class OnlineClassifier;
struct Forgetting;

using OnlineMaker = std::unique_ptr<OnlineClassifier>(const Forgetting& forgetting);
using KindMaker = void(const Setup& setup, Learners& learners);

}  // namespace efda
