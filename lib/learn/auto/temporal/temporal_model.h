// What the order of events adds to the steady answer, for the stream and never for a query. Its
// experts work only while labels depend on that order. Their weights are learned from what they
// said when events were served, and depend on how long ago the newest labelled event was.
#pragma once

#include "learn/auto/baseline.h"
#include "learn/auto/sleep.h"
#include "learn/auto/stacker.h"
#include "learn/auto/temporal/label_chain.h"
#include "learn/auto/temporal/recent_rows.h"
#include "learn/auto/temporal/served_log.h"
#include "learn/auto/temporal/trends.h"

namespace efda {

class TemporalModel {
 public:
  [[nodiscard]] bool is_active() const { return mode_ != kIdle; }

  [[nodiscard]] bool uses_rows() const { return mode_ >= kRows; }

  // About how many independent events each one is worth.
  [[nodiscard]] double Independence() const {
    return uses_rows() || rows_.is_asleep() ? labels_.Independence() : 1;
  }

  // For a run of new events, with the stream at `position` before it. Adjusts their log densities,
  // which are at these priors. `masked` are the run's rows without their wild values, and
  // `of_levels` the logits of RecentLevels, if there are any.
  void Serve(const Schema& schema, const Tile& run, const Rows& masked, double position,
             std::span<const double> priors, ConstBlock of_levels, View<double> densities);

  // For a run that is not adjusted.
  void Pass(const Tile& run, double position);

  // These are as an OnlineClassifier's.
  void Learn(const Tile& run, double position);
  void Unlearn(const Tile& tile);
  void Forget(std::span<const Stamp> stamps);

  // `delay` is the longest mean delay of any class's labels, and `agreement` that of RecentLevels.
  void Refresh(const Shape& shape, std::span<const double> priors, double position, double delay,
               bool is_drifting, double agreement);

  [[nodiscard]] Table Describe() const;
  void Store(const Archive& archive, const Schema& schema);

  [[nodiscard]] std::size_t bytes() const {
    return HeapBytes(labels_, recent_rows_, trends_, log_, stackers_);
  }

 private:
  // Each has the experts of the one before, and more.
  enum Mode : std::uint8_t {
    kIdle,
    kLabelsAlone,  // The classes' shares have moved, among all events or those of some levels.
    kRows,         // The concept is drifting.
    kTrends,       // Labels repeat more often than by chance.
  };

  // What is known of a run's events as each is served.
  struct Moments {
    std::vector<double> gaps;  // How many events ago the newest labelled one was.
    Indices ends;              // Of the recent rows.
    std::vector<std::vector<float>> changes;
  };

  // How many events before this one the newest labelled one was.
  double NextGap(const Stamp& stamp, double& position);
  void Follow(const Tile& tile, std::size_t row, std::int32_t k);
  Moments Walk(const Tile& run, const Rows& masked, double position, std::span<const double> priors,
               Block of_labels);
  void Score(const Schema& schema, const Tile& run, const Moments& moments,
             std::span<const float> log_priors, Block logits);
  void Record(const Tile& run, Moments moments, ConstBlock logits, double position);
  void Weigh(std::span<const ServedLog::Entry> entries);
  void JudgeRows();
  void MakeStackers();

  Mode mode_ = kIdle;
  std::size_t classes_ = 0;
  double newest_ = 0;     // The highest position that has had a label.
  double anonymous_ = 0;  // The events since that one that had neither a label nor an id.

  Sleep rows_;          // Of the experts that look at rows.
  double weighed_ = 0;  // The events in its present period.

  LabelChain labels_;
  RecentRows recent_rows_;
  Trends trends_;
  ServedLog log_;
  std::vector<Stacker> stackers_;  // One for each context, once it has been active.
};

}  // namespace efda
