// Applies one batch to a model, or the entries that its log has after a checkpoint.
//
// A row with an id is a new event, a label for an earlier or a later one, a duplicate or a
// retraction, by what the log holds. Rows take effect in order, in stretches of one sort.
#pragma once

#include <string>
#include <vector>

#include <absl/container/flat_hash_set.h>

#include "engine/model.h"
#include "engine/quality/label.h"

namespace efda {

class Model::Applier {
 public:
  // All must outlive this. Without a sink, events are neither scored nor judged.
  Applier(Model& model, Time now, const Sink& sink, const ApplyOptions& options);

  // Throws, having changed nothing, if the batch's columns cannot be matched.
  void Apply(const Batch& batch);

  Applied Finish() &&;

  // Does what has fallen due, for so many events at most. True if any has got a label.
  static bool Follow(Model& model, Time now, std::size_t most, std::vector<Alarm>* alarms);

  // For a model that was just loaded. Throws if an entry is damaged.
  static void Recover(Model& model, const LogContents& later);

 private:
  // The events of a stretch of revisions are in memory together.
  static constexpr std::size_t kMostRevisions = 1024;

  // dispatch.cc. The two that take rows do so from `first` on, and return where they stopped.
  [[nodiscard]] bool IsOnlyLabel(const Batch& batch, std::size_t row);
  [[nodiscard]] bool IsNew(const Batch& batch, std::size_t row);
  [[nodiscard]] bool IsFirstInStretch(const Batch& batch, std::size_t row);
  std::size_t TakeNew(const Batch& batch, std::size_t first);
  std::size_t TakeKnown(const Batch& batch, std::size_t first);
  void TakeEvents(const Batch& batch, std::size_t first, std::size_t count);
  void Retract(const Batch& batch, std::size_t row);
  bool Revise(const Batch& batch, std::size_t row);
  [[nodiscard]] bool IsLabelValid(const Batch& batch, std::size_t row);
  void Wait(std::string_view id, std::string_view label, double weight);
  void Meet(const Batch& batch, std::size_t row, const Event& label);
  void Refuse(std::size_t row, Cause cause, std::string message);

  // new_events.cc
  void Take(const Batch& batch, std::size_t offset, bool remembers);
  [[nodiscard]] Encoder::Fits Fits() const;
  [[nodiscard]] Encoder::Screen ScreenTimes(const Batch& batch);
  [[nodiscard]] double TimeOf(const Batch& batch, std::size_t row) const;
  std::optional<Tile> NextTile(Encoder& encoder, std::vector<Refusal>& refusals);
  void StampNew(const Batch& batch, Tile& tile, bool remembers);
  void LearnInRuns(const Tile& tile, bool remembered,
                   const std::function<void(const Tile&)>& serve);
  void CountInCohorts(const Tile& run, bool remembers);
  void WatchLosses();
  void MeasureNovelty(const Tile& run);
  void Serve(const Tile& run, std::size_t offset, const Sink& note);
  void Note(const Batch& batch, const Tile& run, const Scored* scored, bool remembers);
  struct Place {  // Of an event in its run.
    std::size_t event = 0;
    std::size_t label = 0;  // How many before it have one.
  };
  void NoteServed(const Scored& scored, Place place, const Labels& label, bool is_judged);
  void Log(const Batch& batch, std::size_t row, Event& event);
  std::uint64_t Judge(const Served& served, const Labels& label, bool is_first);

  // revisions.cc. Revisions wait until Flush(), and none may be of an event that has one waiting.
  struct Relabelling {
    std::size_t row;  // Where a refusal is to point.
    Event event;
    std::string label;
    double weight;
    bool is_default = false;
    std::uint64_t verdict = 0;
    bool is_accepted = false;

    [[nodiscard]] Event Changed() const;
  };
  void Flush();
  void LearnLabels();
  void LearnLabels(const ReplayBatch& events, std::span<Relabelling> relabellings);
  void Unlearn(const std::vector<Event>& events, bool corrects);
  [[nodiscard]] Served ServedOf(const Event& event) {
    return model_.ServedOf(event, probabilities_);
  }
  void Mend();

  // lateness.cc
  bool GiveDefaultLabels(std::size_t most);
  void ReviewMature(std::size_t most);

  // recovery.cc. The two that take entries return how many.
  struct Recovery;
  void Redo(std::span<const Event> entries, Recovery& recovery);
  std::size_t RedoEvents(std::span<const Event> entries, Recovery& recovery);
  std::size_t RedoRevisions(std::span<const Event> entries, Recovery& recovery);

  Model& model_;
  Subject subject_;
  Time time_;
  double now_;  // In seconds.
  const Sink& sink_;
  bool logs_all_;
  bool repeats_;
  std::string_view served_;  // What the next events are to count as served.
  Shape shape_;              // At the start.
  std::size_t features_;
  Applied applied_;

  Columns columns_;                             // Of the batch.
  std::uint64_t layout_ = 0;                    // Of the rows being taken, once one is logged.
  absl::flat_hash_set<absl::string_view> ids_;  // Of the stretch so far.
  std::size_t read_ahead_ = 0;                  // The rows whose events have been asked for.

  // For checking labels. The schema has no features, so that its binding outlasts new ones.
  Schema labels_only_;
  std::optional<Batch> named_;
  std::optional<Binding> binding_;

  std::vector<Relabelling> relabellings_;
  std::vector<Event> retracted_;  // With `erases`, unless they only make way for others.
  bool has_unlearned_ = false;
  std::vector<double> losses_;  // Those judged since the drift watch last saw any.

  // Scratch.
  std::string label_;
  std::string values_;
  std::string said_;
  std::vector<float> probabilities_;
  std::vector<Stamp> stamps_;
  std::vector<Scorecard::Baselines> baselines_;
};

// The names of a batch's columns, as the model has or would have them.
Columns ColumnsOf(const Batch& batch, const Binding& binding);

}  // namespace efda
