// Gathers records into a batch, each whole or not at all.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "input/event_reader.h"
#include "input/file_columns.h"
#include "input/format.h"
#include "value/number.h"

namespace efda {

class BatchBuilder {
 public:
  // Empties `chunk` and gives it the present `columns`. Both must last until Finish().
  void Start(const FileColumns& columns, Chunk& chunk);

  // Adds a row or an error. `record` may use only the first columns() columns.
  void Add(const Record& record, std::uint64_t line);

  void Finish();

  [[nodiscard]] std::size_t columns() const { return slots_.size(); }

  // What a row takes in the batch, apart from its texts.
  [[nodiscard]] std::size_t row_bytes() const {
    return width_ * sizeof(double) + texts_.size() * sizeof(std::uint32_t);
  }

 private:
  struct Slot {
    Role role = Role::kIgnored;
    std::size_t index = 0;       // Among the numbers, or in texts_.
    bool trusts_points = false;  // It is numeric, and 1.234 is a fraction.
  };

  struct Text {
    void Commit();

    TextColumn* column = nullptr;
    std::string_view pending;
    std::string rewritten;  // May hold `pending`.

    // For each hash, the code of the latest value that had it. Values need not be distinct, so this
    // does for a dictionary, at less cost. Empty for ids, texts and times, which seldom repeat.
    std::vector<std::uint32_t> latest;
  };

  Slot Place(const Column& column);
  Slot PlaceText(Role role, TextColumn& column, bool repeats);

  // Each returns what is wrong with the cell, if anything.
  std::optional<std::string> Stage(const Cell& cell, double* row);
  std::optional<std::string> StageNumber(const Cell& cell, double& target) const;
  std::optional<std::string> StageFeatureTime(const Cell& cell, Text& text) const;
  std::optional<std::string> StageTime(const Cell& cell);

  void Commit(std::uint64_t line);

  const FileColumns* columns_ = nullptr;
  Chunk* chunk_ = nullptr;

  std::vector<Slot> slots_;  // One for each column of the file.
  std::vector<Text> texts_;
  std::size_t width_ = 0;
  std::size_t rows_before_ = 0;  // Those that the chunk had, and will likely have again.
  bool weighted_ = false;
  bool timed_ = false;
  double pending_weight_ = 1;
  double pending_time_ = 0;
  std::string_view pending_doubt_;  // A word that means no label.
};

}  // namespace efda
