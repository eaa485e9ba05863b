// One way of judging events, among the several that `auto` pools. An expert is made from a sample,
// and stores nothing: the same sample gives the same expert again.
#pragma once

#include <memory>
#include <string_view>

#include "feature/schema.h"
#include "learn/auto/stacker.h"
#include "learn/auto/training.h"

namespace efda {

// The same events in each form that an expert may want.
struct Inputs {
  Rows rows;           // As they came, but masked.
  ConstBlock columns;  // Those that it was made from.
  ConstBlock lda;      // The baseline's log posteriors. Only to score.
};

class Expert {
 public:
  virtual ~Expert() = default;

  // The heap memory that it holds now.
  [[nodiscard]] virtual std::size_t bytes() const = 0;

  // Follows further events as far as that is cheap, with the same result in any blocks. A negative
  // weight takes an event back. There are `classes` classes from now on.
  virtual void Add(const Inputs& /*inputs*/, Labels /*labels*/, std::size_t /*classes*/) {}

  // For each of its outputs in turn, writes a row for each class: the log posterior, up to a
  // constant. The priors are the shares of the classes among the events that it has.
  virtual void Score(const Inputs& inputs, std::span<const float> log_priors,
                     Block scores) const = 0;
};

// What an expert is made from.
struct Material {
  const Schema& schema;
  const Training& training;
  ConstBlock columns;  // As many of the training set's as it can afford.
  bool is_trial;       // It will only be cross-validated, so it may spare some work.
};

// What its cost depends on.
struct Size {
  const Schema& schema;
  double rows = 0;
  double columns = 0;
  double classes = 0;
};

// Rough figures, worked out and never measured, so that a model's choices repeat exactly. Infinite
// where the expert is of no use.
struct ExpertCost {
  double event_ns = HUGE_VAL;
  double fit_ns = 0;
};

// One of an expert's log posteriors, as the stacker takes it.
struct ExpertOutput {
  std::string_view name;
  Stacker::Prior prior;
  float knee = kKnee;
};

using ExpertMaker = std::unique_ptr<Expert>(const Material& material);
using ExpertCoster = ExpertCost(const Size& size);

struct ExpertKind {
  std::vector<ExpertOutput> outputs;
  ExpertMaker* make;
  ExpertCoster* cost;
  bool takes_columns = true;
};

// Every expert, and the places of two that the stacker must know.
inline constexpr std::size_t kOfBaseline = 0;
inline constexpr std::size_t kOfRepeats = 1;
std::span<const ExpertKind> ExpertKinds();

// The stacker's inputs: first the log priors, and then each expert's outputs.
struct StackerInput {
  ExpertOutput output;
  std::size_t expert = SIZE_MAX;
};
std::span<const StackerInput> StackerInputs();

}  // namespace efda
