// Streams a CSV, TSV or JSON file as batches of events.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "feature/batch.h"
#include "value/time.h"
#include "value/type.h"

namespace efda {

struct ReaderOptions {
  // A column named here must exist. Unset, they are "label" and "id" if the file has those.
  // The name "none" means no such column.
  std::optional<std::string> label_column;
  std::optional<std::string> id_column;
  std::optional<std::string> weight_column;
  std::optional<std::string> time_column;
  std::vector<std::string> ignored_columns;

  // Of dates such as 01/03/2024. If it is unknown, each column's first rows may show it.
  DateOrder date_order = DateOrder::kUnknown;

  // Skips the label, weight and time columns; or every feature.
  bool unlabelled = false;
  bool only_labels = false;

  // The features that the model has already. Other columns get their type from their values.
  std::map<std::string, ValueType> known_features;

  // A chunk also ends at about 1 MiB, and when a pipe has no more to give for now.
  std::size_t chunk_rows = 1024;
};

// A row that could not be read, and is in no batch.
struct LineError {
  std::uint64_t line = 0;
  std::string column;  // Empty if no single column is at fault.
  std::string message;
};

struct Chunk {
  Batch batch;                       // May have no rows, if all were errors.
  std::vector<std::uint64_t> lines;  // The line, counted from 1, on which each row starts.
  std::vector<LineError> errors;     // In order of line.

  // How many rows have each word, such as NA, that means no label but could be a class.
  std::map<std::string, std::uint64_t> doubtful_labels;
};

class ReadAhead;

class EventReader {
 public:
  // The path "-" is standard input. This and Read() throw Error for a fault of the whole file.
  EventReader(const std::string& path, ReaderOptions options);

  // From `bytes`, which must outlive it, and without a thread. Messages call them `name`.
  EventReader(const std::string& name, std::string_view bytes, ReaderOptions options);

  ~EventReader();

  // Refills `chunk`. False at the end of the input.
  bool Read(Chunk& chunk);

  // Whether Read() would have to wait for a pipe's writer.
  [[nodiscard]] bool WouldWait() const;

  // How much of the file the chunks so far have covered, from 0 to 1. Nothing for a pipe.
  [[nodiscard]] std::optional<double> Share() const;

 private:
  class State;
  std::unique_ptr<State> state_;
  std::unique_ptr<ReadAhead> ahead_;  // Only for a file. Then only it uses the state.
};

}  // namespace efda
