#include "input/csv_format.h"

#include <fmt/core.h>

namespace efda {

bool CsvFormat::Parse(std::string_view text, bool complete, Record& record) {
  if (!splitter_.Split(text, complete, record)) return false;

  std::vector<Cell>& cells = record.cells;
  const std::size_t count = cells.size();
  const std::size_t expected = header_.names.size();
  if (count == expected || count == 0) return true;

  if (count == header_.usual_cells) {
    while (cells.size() > expected && cells.back().text.empty()) cells.pop_back();
    if (cells.size() <= expected) return true;
  }

  cells.clear();
  record.fault = fmt::format(
      "the row has {}{} cell{} but the header has {}; {}", count,
      count == kRecordCells ? " or more" : "", count == 1 ? "" : "s", expected,
      count > expected ? "name every column, and quote any cell that holds the separator"
                       : "give a missing value an empty cell");
  return true;
}

// Spreadsheets use semicolons where the comma is the decimal mark, but so do other programs.
DecimalMark CsvFormat::usual_mark() const {
  return header_.separator == ';' ? DecimalMark::kUnknown : DecimalMark::kPoint;
}

}  // namespace efda
