// Pools log posteriors by learned weights: the posterior is softmax(sum of weight x logits). The
// weights are a multinomial logistic regression, whose posterior is kept as a normal one, by
// Laplace's approximation. A fit is convex, so the order of its events does not matter.
#pragma once

#include <vector>

#include "numeric/archive.h"
#include "numeric/blocks.h"
#include "numeric/heap_bytes.h"

namespace efda {

inline constexpr float kKnee = 3;

// Turns an expert's scores into logits, in place: -knee log(1 - log(p) / knee) for its posterior p,
// less the same for the prior. That leaves mild ones as they are, and keeps an expert that is sure
// and wrong from outvoting the rest.
Block ToLogits(std::span<const float> log_priors, float knee, Block scores);

// Events, each with its class and its weight.
struct Outcomes {
  void Add(std::int32_t k, double weight) {
    classes.push_back(k);
    weights.push_back(static_cast<float>(weight));
  }

  // Fills the last group with events of no weight.
  void Pad() {
    classes.resize(InWholeGroups(classes.size()));
    weights.resize(classes.size());
  }

  std::vector<std::int32_t> classes;
  std::vector<float> weights;
};

class Stacker {
 public:
  // What is believed of one weight before any event.
  struct Prior {
    double mean = 0;
    double deviation = 0;
    bool may_be_negative = false;
  };

  explicit Stacker(std::vector<Prior> priors);

  [[nodiscard]] std::span<const double> weights() const { return weights_; }

  // From logits that were given without the labels: a block for each weight. Returns the events'
  // total log loss. The search starts from `start`, if that is given.
  double Learn(std::span<const ConstBlock> logits, const Outcomes& outcomes,
               std::vector<double> start = {});

  // Forgets this share of what it has learned, so that the weights can move again.
  void Forget(double share);

  // The same, but weights of which little is known then move towards these.
  void Forget(double share, std::span<const double> means);

  // By how many nats the loss so far would rise without so many inputs from `first` on, once the
  // other weights had made up for them (Wald). Drop() moves the weights there.
  [[nodiscard]] double Worth(std::size_t first, std::size_t count) const;
  void Drop(std::size_t first, std::size_t count);

  // Keeps what it knows of the weights' precision.
  void SetWeights(std::vector<double> weights) { weights_ = std::move(weights); }

  // The loss of the events so far, less what it has forgotten.
  [[nodiscard]] double loss() const { return loss_; }

  void Store(const Archive& archive);

  [[nodiscard]] std::size_t bytes() const { return HeapBytes(priors_, weights_, precision_); }

 private:
  // The log loss and the belief so far, as a function of the weights.
  struct Objective {
    std::vector<double> weights;
    double loss = 0;
    double value = 0;
    std::vector<double> gradient;
    Matrix hessian;
  };

  [[nodiscard]] Objective Evaluate(const kernels::Pooling& pooling,
                                   std::vector<double> weights) const;
  [[nodiscard]] std::vector<double> NewtonStep(const Objective& objective) const;

  [[nodiscard]] std::vector<double> StepWithout(std::size_t first, std::size_t count) const;

  std::vector<Prior> priors_;
  std::vector<double> weights_;
  Matrix precision_;
  double loss_ = 0;
};

// result = the sum of weight x logits. A block without rows counts as 0.
void Pool(std::span<const ConstBlock> logits, std::span<const double> weights, Block result);

}  // namespace efda
