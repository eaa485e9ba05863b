// All the experts of `auto`, and three ways to pool them. The steady answer is a panel's own. The
// live one adds the experts that depend on the order of events, and is for while labels keep step.
// The late one takes the same opinions, weighted by how they have fared when labels came late.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "learn/auto/habits.h"
#include "learn/auto/pace.h"
#include "learn/auto/recents.h"
#include "learn/auto/runs.h"
#include "learn/auto/succession.h"
#include "learn/auto/trends.h"

namespace efda {

class Ensemble {
 public:
  Ensemble();

  void Grow(const Schema& schema, std::size_t classes);

  // Each writes one row's log posterior: for a query, and for the stream's next event.
  void Answer(const Rows& row, std::span<double> log_posterior) const;
  void Forecast(const Rows& row, std::span<double> log_posterior) const;

  // The rest is as a sequential Learner's.
  void Serve(const Rows& row, bool awaits_label);
  void Learn(const Rows& event, Labels labels);
  void Amend(const Rows& event, Labels labels);
  void Unlearn(const Example& example);
  void Scale(double factor);
  void Regroup(const Places& classes);
  void Describe(const Schema& schema, Tables& tables) const;
  void Save(Arrays& arrays) const;

  // After Grow().
  void Load(Arrays& arrays);

  // Of class k's rows.
  [[nodiscard]] double weight(std::size_t k) const { return whole().class_weights()[k] * fade_; }

  // How many experts are at work, as a share of one full panel.
  [[nodiscard]] double Workload() const;

 private:
  // What all the experts say of one row. It is kept until they change, because a row that is
  // learned has mostly just been scored.
  struct Hearing {
    KeptRows row;
    Succession::Verdicts verdicts;
    Matrix recent_standard;
    Forest::Cells trend_cells{};
    Matrix opinions;
  };

  [[nodiscard]] const Panel& whole() const { return *succession_.panel(Succession::kWhole); }
  [[nodiscard]] Shape shape() const;
  [[nodiscard]] bool UsesTrends() const;

  // Whether there is anything to add to the steady answer.
  [[nodiscard]] bool IsLive() const;

  // With a weight for each row, in the panels' units. Valid until the next call.
  [[nodiscard]] Labels Unfaded(Labels labels) const;

  const Hearing& Hear(const Rows& row) const;
  void HearPanels(const Rows& row, View<double> opinions) const;
  void HearLive(const Rows& row, View<double> opinions) const;

  // Teaches the combiners and the watch on drift, from what was said before the label was known.
  void Weigh(const Hearing& hearing, const Rows& event, Labels labels);
  void WeighPanels(const Hearing& hearing, std::size_t k, double weight);

  void TeachLive(const Example& example, const Hearing& hearing);
  void FollowRota();

  [[nodiscard]] Table Weights() const;
  [[nodiscard]] std::string Sleepers() const;

  Schema features_;  // The model's, without levels or classes.
  std::size_t classes_ = 0;

  Succession succession_;
  Recents recents_;
  Habits habits_;
  Trends trends_;

  Runs runs_;
  Pace pace_;
  Combiner live_;
  Combiner late_;
  Rota rota_;  // Of the live experts, by their live weights.

  double mean_weight_ = 0;  // Of a recent event.
  double fade_ = 1;         // What the panels are yet to be scaled by.

  mutable Hearing hearing_;
};

}  // namespace efda
