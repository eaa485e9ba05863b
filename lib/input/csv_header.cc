#include "input/csv_header.h"

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <utility>

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include "base/error.h"
#include "base/text.h"
#include "input/csv_splitter.h"

namespace efda {
namespace {

constexpr std::size_t kRowsExamined = 200;

// A tie goes to the earlier one, since commas also occur in numbers and names.
constexpr std::string_view kSeparators = "\t;,|";

struct Row {
  [[nodiscard]] std::size_t width() const { return cells.size(); }

  // The width without the empty cells at the end, with which spreadsheets pad a title.
  [[nodiscard]] std::size_t extent() const {
    return cells.rend() - std::find_if_not(cells.rbegin(), cells.rend(),
                                           [](const std::string& cell) { return cell.empty(); });
  }

  [[nodiscard]] bool Has(const std::string& name) const {
    return std::ranges::any_of(
        cells, [&name](const std::string& cell) { return absl::EqualsIgnoreCase(cell, name); });
  }

  std::vector<std::string> cells;
  std::uint64_t line = 0;
  Position end;
};

// The first rows that are not blank, as one separator splits them.
struct Table {
  char separator = ',';
  std::vector<Row> rows;
  std::optional<LineError> fault;  // Of a line above all the rows.
};

std::string LabelName(const ReaderOptions& options) {
  return options.label_column == "none" ? "label" : options.label_column.value_or("label");
}

Table Split(std::string_view head, Position next, char separator) {
  Table table{.separator = separator};
  CsvSplitter splitter(separator);
  Record record;

  while (next.offset < head.size() && table.rows.size() < kRowsExamined) {
    splitter.Split(head.substr(next.offset), /*complete=*/true, record);
    Row row{.line = next.line};
    next.Pass(record);
    row.end = next;

    if (table.rows.empty() && !record.fault.empty()) table.fault = {row.line, "", record.fault};
    for (const Cell& cell : record.cells) row.cells.emplace_back(cell.text);
    if (!row.cells.empty()) table.rows.push_back(std::move(row));
  }
  return table;
}

// The commonest measure in the lower half of the rows, which is below any title.
std::size_t Usual(const Table& table, std::size_t (Row::*measure)() const) {
  std::map<std::size_t, std::size_t, std::greater<>> counts;
  for (const Row& row : std::span(table.rows).subspan(table.rows.size() / 2)) {
    ++counts[(row.*measure)()];
  }
  if (counts.empty()) return 0;
  return std::ranges::max_element(counts, {}, [](auto entry) { return entry.second; })->first;
}

// A separator is right if it sets the label's name apart, or else if it makes many equal rows.
std::pair<bool, std::ptrdiff_t> Fit(const Table& table, const std::string& label) {
  const bool finds_label = std::ranges::any_of(
      table.rows, [&label](const Row& row) { return row.width() > 1 && row.Has(label); });
  const std::size_t width = Usual(table, &Row::width);
  return {finds_label, width > 1 ? std::ranges::count(table.rows, width, &Row::width) : 0};
}

// Excel's first line, as in "sep=;".
std::optional<Table> SplitAsDeclared(std::string_view head) {
  constexpr std::string_view kPrefix = "sep=";

  std::string_view line = head.substr(0, head.find('\n'));
  const Position next{.offset = line.size() + 1, .line = 2};
  if (line.starts_with('"')) line.remove_prefix(1);
  if (!line.starts_with(kPrefix) || line.size() == kPrefix.size()) return std::nullopt;

  const char separator = line[kPrefix.size()];
  if (kSeparators.find(separator) == std::string_view::npos) return std::nullopt;
  return Split(head, next, separator);
}

Table SplitBest(std::string_view head, const std::string& label) {
  if (std::optional<Table> declared = SplitAsDeclared(head)) return *std::move(declared);

  std::vector<Table> tables;
  for (const char separator : kSeparators) tables.push_back(Split(head, {}, separator));

  const auto fit = [&label](const Table& table) { return Fit(table, label); };
  Table& best = *std::ranges::max_element(tables, {}, fit);
  return fit(best) == fit(Table()) ? Split(head, {}, ',') : std::move(best);
}

// Whether a cell of the first of `rows` is a number, or turns up again in its column.
bool IsValue(std::span<const Row> rows, std::size_t column) {
  const std::string& cell = rows.front().cells[column];
  const auto repeats = [&](const Row& row) {
    return column < row.width() && row.cells[column] == cell && row.cells != rows.front().cells;
  };
  return !cell.empty() && (LooksNumeric(cell) || std::ranges::any_of(rows, repeats));
}

// A cell which shows that the first of `rows` is data and not a header.
std::optional<std::string> FindValue(std::span<const Row> rows, const ReaderOptions& options) {
  const std::vector<std::string>& cells = rows.front().cells;
  for (std::size_t column = 0; column < cells.size(); ++column) {
    if (!options.known_features.contains(cells[column]) && IsValue(rows, column)) {
      return cells[column];
    }
  }
  return std::nullopt;
}

// The rows from the header on. That is the first row as wide as the data, unless the label's name
// is just above it (the header lacks a name) or just below it (the title holds separators).
std::span<const Row> WithoutTitle(const Table& table, const ReaderOptions& options) {
  const std::span<const Row> rows = table.rows;
  const std::size_t extent = Usual(table, &Row::extent);
  std::size_t wide = 0;
  while (rows[wide].extent() < extent) ++wide;

  const auto is_header = [&](std::size_t row) {
    return row < rows.size() && rows[row].Has(LabelName(options)) &&
           !FindValue(rows.subspan(row), options);
  };
  for (const std::size_t row : {wide, wide + 1, wide - 1}) {
    if (is_header(row)) return rows.subspan(row);
  }
  return rows.subspan(wide);
}

[[noreturn]] void RefuseFirstLine(const Table& table) {
  if (!table.fault) throw Error(Cause::kMalformed, "it is empty");
  throw Error(Cause::kMalformed, "line {}: {}", table.fault->line, table.fault->message);
}

// Whether a table of one column is several with spaces between them: a word of its header is the
// label's name, or each is above a number.
bool IsSpaceSeparated(const Row& header, const Row& last, const std::string& label) {
  if (header.width() > 1 || last.width() > 1) return false;

  const Row names{.cells = absl::StrSplit(header.cells[0], ' ', absl::SkipEmpty())};
  const Row values{.cells = absl::StrSplit(last.cells[0], ' ', absl::SkipEmpty())};
  return names.width() > 1 && names.width() == values.width() &&
         (names.Has(label) || std::ranges::all_of(values.cells, [](const std::string& cell) {
            return ParseNumber(cell).has_value();
          }));
}

const Row& HeaderRow(const Table& table, const ReaderOptions& options) {
  if (table.rows.empty()) RefuseFirstLine(table);

  const std::span<const Row> rows = WithoutTitle(table, options);
  if (rows.front().Has(LabelName(options))) return rows.front();
  if (table.fault) RefuseFirstLine(table);

  if (IsSpaceSeparated(rows.front(), rows.back(), LabelName(options))) {
    throw Error(Cause::kMalformed,
                "line {}, {}, has spaces between its columns; separate them with commas or tabs",
                rows.front().line, Quoted(rows.front().cells[0]));
  }
  if (const std::optional<std::string> value = FindValue(rows, options)) {
    throw Error(Cause::kMalformed,
                "it has no header: line {} holds values, such as {}; put a line above it that "
                "names every column",
                rows.front().line, Quoted(*value));
  }
  return rows.front();
}

}  // namespace

CsvHeader FindHeader(std::string_view head, const ReaderOptions& options) {
  const Table table = SplitBest(head, LabelName(options));
  const Row& header = HeaderRow(table, options);

  const std::size_t usual = Usual(table, &Row::width);
  const bool only_padding_differs =
      usual >= header.extent() && Usual(table, &Row::extent) <= header.extent();
  return {.separator = table.separator,
          .names = header.cells,
          .usual_cells = only_padding_differs ? usual : header.width(),
          .body = header.end};
}

}  // namespace efda
