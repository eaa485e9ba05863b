// A file of events for a command: it reads chunks in a model's terms, and reports the rows that are
// refused, by the reader or by the model, with their lines.
#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>

#include "cli/commands/commands.h"
#include "efda/v1/control.pb.h"

namespace efda::cli {

class Source {
 public:
  // `spec` has the model's features.
  Source(const std::string& path, const Arguments& arguments, const v1::Spec& spec);

  // Gives only chunks that have rows. False at the end.
  bool Read(Chunk& chunk);
  [[nodiscard]] bool WouldWait() const { return reader_.WouldWait(); }

  // For commands that need labels: throws, at the first chunk or the end, if there are neither
  // labels nor ids.
  void RequireLabels() { requires_labels_ = true; }

  // For commands that only score: says which columns the model does not know.
  void NoteUnmatched(const Batch& batch);

  void Refuse(std::uint64_t line, const std::string& column, const std::string& message);
  [[nodiscard]] std::uint64_t refused() const { return refused_; }

  // If set, it is told of each refused row too.
  std::function<void(const LineError&)> on_refusal;

 private:
  void MoveSoftLabels(Batch& batch) const;
  void CheckLabels(const Batch* batch);
  void KeepWholeLabels(Chunk& chunk);

  std::string name_;
  std::optional<std::string> soft_label_prefix_;
  ReaderOptions options_;
  EventReader reader_;
  std::uint64_t refused_ = 0;

  bool requires_labels_ = false;
  bool has_ids_ = false;
  std::set<std::string> noted_;
};

}  // namespace efda::cli
