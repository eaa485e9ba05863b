#include "input/csv_format.h"

#include <algorithm>
#include <span>
#include <utility>

#include <fmt/core.h>

#include "base/error.h"

namespace efda {

namespace {

// After a byte-order mark, the splitter has not seen the quotes.
std::string_view AsName(const Cell& cell) {
  if (cell.column > 0 || !cell.text.starts_with(kByteOrderMark)) return cell.text;

  const std::string_view name = WithoutByteOrderMark(cell.text);
  const bool is_quoted = name.size() > 1 && name.starts_with('"') && name.ends_with('"');
  return is_quoted ? name.substr(1, name.size() - 2) : name;
}

}  // namespace

CsvFormat::CsvFormat(CsvHeader header) : header_(std::move(header)), splitter_(header_.separator) {
  for (const std::string& name : header_.names) name_bytes_ += name.size();
}

// As where files have been joined. One cell, or a number, may just as well be a value.
bool CsvFormat::RepeatsHeader(const std::vector<Cell>& cells) const {
  if (cells.size() < 2 || cells.size() != header_.names.size()) return false;
  if (cells.front().form == Cell::Form::kNumber && cells.back().form == Cell::Form::kNumber) {
    return false;
  }

  std::size_t bytes = AsName(cells.front()).size();
  for (const Cell& cell : std::span(cells).subspan(1)) bytes += cell.text.size();
  if (bytes != name_bytes_) return false;

  const auto view = [](const std::string& name) { return std::string_view(name); };
  if (std::ranges::equal(cells, header_.names, {}, AsName, view)) return true;
  if (!std::ranges::is_permutation(cells, header_.names, {}, AsName, view)) return false;
  throw Error(Cause::kSchema,
              "a second header has the columns in another order; give each part as a file of its "
              "own");
}

bool CsvFormat::Parse(std::string_view text, bool complete, Record& record) {
  if (!splitter_.Split(text, complete, record)) return false;

  std::vector<Cell>& cells = record.cells;
  if (RepeatsHeader(cells)) cells.clear();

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
