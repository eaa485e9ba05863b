#include "input/csv_splitter.h"

#include <algorithm>

#include <absl/strings/str_replace.h>
#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include "base/text.h"

namespace efda {
namespace {

// Gives up only the first line, so that a stray quote does not swallow the rows below it.
void RefuseQuote(std::string_view text, const char* cell_start, Record& record) {
  const std::string_view rest(cell_start, text.end());
  record.Clear();
  record.bytes = text.find('\n') + 1;
  record.fault = fmt::format(
      "the quote that opens {} does not close at the end of a cell; close it, and write any "
      "quote inside as two",
      Quoted(rest.substr(0, rest.find('\n'))));
}

// Returns the end of the number at `start`, or `start`. Applies the sign by arithmetic, because
// the parser's branch on it is unpredictable.
const char* ScanNumber(const char* start, const char* end, double& number) {
  const int negative = *start == '-' ? 1 : 0;
  const char* digits = start + negative;
  if (*digits < '0' || *digits > '9') return start;

  double magnitude = 0;
  const char* next = fast_float::from_chars(digits, end, magnitude).ptr;
  number = magnitude * (1 - 2 * negative);
  return next;
}

}  // namespace

// Flattened because inlining the number parser is most of the speed.
[[gnu::flatten]] bool CsvSplitter::Split(std::string_view text, bool complete, Record& record) {
  record.Clear();
  unescaped_.clear();

  const char* next = text.begin();
  std::uint32_t column = 0;
  do {
    if (column == kRecordCells) record.cells.resize(--column);
    Cell& cell = record.cells.emplace_back();
    cell.column = column++;

    const char* end = ReadCell(next, text.end(), cell, record);
    if (end == nullptr || !EndsCell(*end)) {
      RefuseQuote(text, next, record);
      return end != nullptr || complete;
    }
    next = end + 1;
  } while (next[-1] != '\n');

  record.bytes = next - text.begin();
  if (std::ranges::all_of(record.cells, &std::string_view::empty, &Cell::text)) {
    record.cells.clear();
  }
  return true;
}

const char* CsvSplitter::SkipSpaces(const char* next) const {
  while (*next == ' ' || (*next == '\t' && separator_ != '\t')) ++next;
  return next;
}

const char* CsvSplitter::ReadCell(const char* start, const char* end, Cell& cell, Record& record) {
  start = SkipSpaces(start);
  if (*start == '"') return ReadQuoted(start + 1, end, cell, record);

  // Parsing a number also finds where its cell ends, so most bytes are visited once.
  const char* next = ScanNumber(start, end, cell.number);
  if (next != start && EndsCell(*next)) {
    cell.text = {start, next};
    cell.form = Cell::Form::kNumber;
    return next;
  }

  while (!EndsCell(*next)) ++next;
  cell.text = Trim({start, next});
  return next;
}

const char* CsvSplitter::ReadQuoted(const char* start, const char* end, Cell& cell,
                                    Record& record) {
  const std::string_view rest(start, end);
  const std::size_t first = rest.find('"');

  std::size_t close = first;
  while (close != std::string_view::npos && rest[close + 1] == '"') {
    close = rest.find('"', close + 2);
  }
  if (close == std::string_view::npos) return nullptr;

  std::string_view inside = rest.substr(0, close);
  record.lines += std::ranges::count(inside, '\n');
  if (close != first && record.cells.size() < kRecordCells) {
    inside = unescaped_.emplace_back(absl::StrReplaceAll({start, close}, {{"\"\"", "\""}}));
  }

  cell.text = Trim(inside);
  cell.form = Cell::Form::kQuoted;
  return SkipSpaces(start + close + 1);
}

}  // namespace efda
