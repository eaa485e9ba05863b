// A file of events for a command: it reads chunks in a model's terms, shows its progress, and
// reports the rows that are refused, by the reader or by the model, with their lines.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>

#include "cli/commands/arguments.h"
#include "cli/commands/lookalikes.h"
#include "cli/output/progress.h"
#include "efda/v1/control.pb.h"
#include "feature/schema.h"

namespace efda::cli {

class Source {
 public:
  // `spec` has the model's features.
  Source(const std::string& path, const Arguments& arguments, const v1::Spec& spec);

  // Gives only chunks that have rows. False at the end.
  bool Read(Chunk& chunk);
  [[nodiscard]] bool WouldWait();

  // For commands that need labels: throws, at the first chunk or the end, if there are neither
  // labels nor ids.
  void RequireLabels() { requires_labels_ = true; }

  // So that a text which only looks like one of the model's classes or categories is noted too.
  void Expect(const Schema& schema);
  void ExpectClass(const std::string& name) { classes_.Add(name); }

  // For commands that only score: says which columns the model does not know.
  void NoteUnmatched(const Batch& batch);

  void Refuse(std::uint64_t line, const std::string& column, const std::string& message);
  [[nodiscard]] std::uint64_t refused() const { return refused_; }

  // If set, it is told of each refused row too.
  std::function<void(const LineError&)> on_refusal;

 private:
  void MoveSoftLabels(Batch& batch) const;
  void CheckLabels(const Batch* batch);
  void NoteLookalikes(const TextColumn& column, Lookalikes& seen) const;
  void NoteDoubts(const Batch& batch);
  void KeepWholeLabels(Chunk& chunk);

  std::string name_;
  std::optional<std::string> soft_label_prefix_;
  ReaderOptions options_;
  EventReader reader_;
  Progress progress_;
  std::uint64_t refused_ = 0;

  bool requires_labels_ = false;
  bool has_ids_ = false;
  std::string label_hint_;  // About a column that is spelt almost as the label's.
  std::set<std::string> noted_;

  bool has_classes_;  // The label is not a number.
  bool has_rows_ = false;
  Lookalikes classes_;
  std::map<std::string, Lookalikes> categories_;
};

}  // namespace efda::cli
