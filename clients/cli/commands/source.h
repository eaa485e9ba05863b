// A file of events for a command: it reads chunks in a model's terms, shows its progress, and
// reports the rows that are refused, by the reader or by the model, with their lines.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "cli/commands/arguments.h"
#include "cli/commands/lookalikes.h"
#include "cli/output/progress.h"
#include "cli/output/refusal_printer.h"
#include "efda/v1/control.pb.h"
#include "feature/schema.h"

namespace efda::cli {

class Source {
 public:
  // `spec` has the model's features.
  Source(const std::string& path, const RowArguments& arguments, const v1::Spec& spec);

  // Gives only chunks that have rows. False at the end.
  bool Read(Chunk& chunk);
  [[nodiscard]] bool WouldWait();

  // For commands that need labels: throws, at the first chunk or the end, if there are neither
  // labels nor ids.
  void RequireLabels() { requires_labels_ = true; }

  // For publishing, whose replies say nothing of labels: says, at the first chunk, if an unknown
  // column may be the label's, or if the ids repeat.
  void WatchLabels() { watches_labels_ = true; }

  // After the end, if labels were required: the rows had ids, and none had a label.
  [[nodiscard]] bool has_only_ids() const { return has_only_ids_; }

  // For a file without labels: where they were looked for, and which columns were found.
  [[nodiscard]] std::string ExplainNoLabels() const;

  // For events that wait for their labels: that they do, and what to do if that was not meant.
  void SayUnlabelled() const;
  [[nodiscard]] std::string HowToUndo() const;

  // The columns so far that were read as features, and that the model does not know.
  [[nodiscard]] std::vector<std::string> NewFeatures() const;

  // So that a text which only looks like one of the model's classes or categories is noted too.
  void Expect(const Schema& schema);
  void ExpectClass(const std::string& name) { classes_.Add(name); }

  // For commands that only score: says which columns the model does not know.
  void NoteUnmatched(const Batch& batch);

  // After the end, both say which of the model's features had no value: the first for a file that
  // a new model learned, and the second for one that was only scored.
  void NoteAbsent() const;
  void NoteLacking() const;

  // After the end: says if the file both lacks some of the model's features and has others.
  void NoteRenamed() const;

  // The rows also go to a model of this kind.
  void ExpectKind(std::string_view kind);

  void Refuse(std::uint64_t line, const std::string& column, const std::string& message);
  [[nodiscard]] std::uint64_t refused() const { return refused_; }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::uint64_t rows() const { return rows_; }  // Those that Read() has given.
  [[nodiscard]] bool has_classes() const { return has_classes_; }

  // If set, it is told of each refused row too.
  std::function<void(const LineError&)> on_refusal;

 private:
  void MoveSoftLabels(Batch& batch) const;
  void KeepFeatureNames(const Batch& batch);
  [[nodiscard]] std::vector<std::string> AbsentFeatures() const;
  void CheckLabels(const Batch* batch);
  void NoteLookalikes(const TextColumn& column, Lookalikes& seen) const;
  void NoteUnlearnable(const Batch& batch) const;
  void NoteRowCounters(const Batch& batch) const;
  void NoteForgottenLabels(const Batch& batch) const;
  void NoteDates(const Batch& batch) const;
  void NoteDoubtfulLabels();
  void NoteDoubts(const Batch& batch);
  void KeepWholeLabels(Chunk& chunk);

  std::string name_;
  std::string model_;
  std::optional<std::string> soft_label_prefix_;
  ReaderOptions options_;
  EventReader reader_;
  Progress progress_;
  RefusalPrinter refusals_;
  std::uint64_t refused_ = 0;
  std::uint64_t rows_ = 0;
  std::vector<std::string> features_;  // The file's, so far.

  bool requires_labels_ = false;
  bool watches_labels_ = false;
  bool has_ids_ = false;
  bool has_only_ids_ = false;
  std::set<std::string> noted_;
  std::map<std::string, std::uint64_t> doubtful_labels_;

  bool knows_model_;  // A publisher to Kafka may not.
  bool has_classes_;  // The label is not a number.
  bool learns_counters_ = false;
  Lookalikes classes_;
  std::map<std::string, Lookalikes> categories_;
};

}  // namespace efda::cli
