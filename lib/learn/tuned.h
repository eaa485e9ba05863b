// A learner whose fit has variants, and whose confidence may be off. At each milestone it sets a
// copy of itself aside, which scores the next rows before they are learned. It serves the variant
// that did best in these trials, with its log-odds scaled by the factor that did.
#pragma once

#include <memory>
#include <vector>

#include "learn/learner.h"
#include "stats/shrinkage.h"

namespace efda {

class Tunable : public Learner {
 public:
  [[nodiscard]] virtual std::unique_ptr<Tunable> Clone() const = 0;

  [[nodiscard]] virtual std::size_t variants() const { return 1; }

  // The variant that Fit() and Describe() use from now on. The first is the one to use untried.
  virtual void Select(std::size_t /*variant*/) {}
};

// `learner` has no rows yet. Under maximum likelihood its log-odds are left as they are.
std::unique_ptr<Learner> Tuned(std::unique_ptr<Tunable> learner, Estimator estimator);

}  // namespace efda
