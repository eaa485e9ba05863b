// One model that efda evaluate measures.
#pragma once

#include <cstdio>
#include <optional>
#include <vector>

#include "cli/commands/label_delay.h"
#include "cli/output/json.h"
#include "cli/output/posterior_printer.h"
#include "wire/posteriors.h"

namespace efda::cli {

class Candidate {
 public:
  enum class Pass : std::uint8_t { kLearn, kTestThenLearn, kTest };

  // `predictions` may be null.
  Candidate(const Spec& spec, const Delays& delays, std::FILE* predictions);
  Candidate(const Candidate&) = delete;

  [[nodiscard]] const Model& model() const { return model_; }
  [[nodiscard]] const Repeats& repeats() const { return repeats_; }

  // Both return the rows that the model refused. Finish() gives it the labels that are still late.
  std::vector<LineError> Take(const Chunk& chunk, Pass pass);
  std::vector<LineError> Finish();

  // Of the test rows if there were any, and otherwise of all.
  [[nodiscard]] const Scorecard& scorecard() const {
    return test_ ? *test_ : model_.monitor().scorecard;
  }

  // `unreadable` rows were refused before they reached it.
  [[nodiscard]] Json Result(std::uint64_t unreadable) const;

 private:
  void Print(const Chunk& chunk, const Scored& scored);
  void Judge(const Batch& batch, const Scored& scored);

  Model model_;
  Time now_;
  Repeats repeats_;
  std::optional<LabelDelay> delay_;
  std::optional<Scorecard> test_;
  std::uint64_t refused_ = 0;

  std::optional<PosteriorPrinter> printer_;
  wire::PosteriorWriter writer_;
  std::vector<std::uint64_t> lines_;  // Of the rows that the writer has, and the printer has not.
};

}  // namespace efda::cli
