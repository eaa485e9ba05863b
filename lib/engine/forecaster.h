// A model's fitted parameters: it scores rows with them, and knows when they are to be refreshed.
#pragma once

#include <cstdint>

#include "engine/refit_budget.h"
#include "engine/reporter.h"
#include "engine/schedule.h"
#include "engine/spec.h"

namespace efda {

class Forecaster {
 public:
  // Once for each batch, before its runs; and after them, if it had labels.
  void StartBatch(const Subject& subject, Time now, std::size_t events);
  void NoteLabels(Time now) { refit_budget_.NoteLabels(now); }

  // Rows from `first` on that share their parameters. Each is scored if at all, then learned, and
  // then ended.
  struct Run {
    std::size_t end = 0;
    bool has_labels = false;
    bool refresh_is_due = false;
  };
  Run StartRun(const Subject& subject, const Tile& tile, std::size_t first, bool scores);
  void Score(const Subject& subject, const Tile& run, const Sink& sink);
  void EndRun(const Subject& subject, const Run& run);

  // With all that was learned so far, under the model's policy or another.
  void Predict(const Subject& subject, const Policy& policy, const Tile& tile,
               std::uint64_t* own_draws, const Sink& sink);

  // Of one row from its most probable class.
  Deviance Deviate(const Subject& subject, const Rows& row);

  // The statistics have changed by other means than a run; or so have the classes.
  void Outdate() { stale_ = due_ = true; }
  void Reset();

  void NoteNewFeature() { schedule_ = {}; }
  void NotePolicy(const Subject& subject) {
    reporter_ = Reporter(subject, subject.policy, predictor_);
  }
  void RestartDraws() { draws_ = 0; }

  [[nodiscard]] std::size_t bytes() const { return predictor_.bytes(); }

  bool refreshes_always = false;

 private:
  [[nodiscard]] bool IsExact() const { return exact_ && !stale_; }
  void Refresh(const Subject& subject, Effort effort);
  void RefreshIfDue(const Subject& subject);
  void ScorePlainly(const Subject& subject, const Rows& rows, Scored scored,
                    const Sink& sink) const;
  [[nodiscard]] Scored Heading(const Subject& subject, std::span<const std::size_t> sources) const;

  Predictor predictor_;
  Reporter reporter_;
  std::uint64_t covered_ = 0;  // The labelled events behind `predictor_`.
  bool exact_ = true;          // It was fitted with Effort::kExact.
  bool stale_ = false;         // The statistics have changed since.
  bool due_ = false;           // It is to be refreshed before its next use.
  Schedule schedule_;
  RefitBudget refit_budget_;
  std::uint64_t draws_ = 0;
};

}  // namespace efda
