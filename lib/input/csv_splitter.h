// Splits delimited text into cells, with the quoting of RFC 4180.
#pragma once

#include <deque>
#include <string>
#include <string_view>

#include "input/format.h"

namespace efda {

class CsvSplitter {
 public:
  explicit CsvSplitter(char separator) : separator_(separator) {}

  // As Format::Parse(). A row of empty cells is blank. Cells past kRecordCells are dropped.
  bool Split(std::string_view text, bool complete, Record& record);

 private:
  [[nodiscard]] bool EndsCell(char byte) const { return byte == separator_ || byte == '\n'; }
  [[nodiscard]] const char* SkipSpaces(const char* next) const;

  // Each returns the byte after the cell, or null if a quote is not closed before `end`.
  const char* ReadCell(const char* start, const char* end, Cell& cell, Record& record);
  const char* ReadQuoted(const char* start, const char* end, Cell& cell, Record& record);

  char separator_;
  std::deque<std::string> unescaped_;  // Owns the text of cells that had doubled quotes.
};

}  // namespace efda
