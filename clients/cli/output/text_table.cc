#include "cli/output/text_table.h"

#include <cmath>

#include <fmt/format.h>

#include "base/text.h"
#include "cli/output/console.h"

namespace efda::cli {
namespace {

// Such as "-0.5", "1,200" or "3.2 MiB", or a gap among them.
bool IsQuantity(const std::string& cell) {
  constexpr std::size_t kLongest = 20;
  return cell.empty() || cell == "-" || ParseNumber(cell) ||
         (cell.size() <= kLongest && cell.front() >= '0' && cell.front() <= '9');
}

std::string Cell(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_null()) return "-";
  return value.is_number_float() ? Rounded(value.get<double>()) : value.dump();
}

}  // namespace

void TextTable::Add(std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = Printable(cell);
  rows_.push_back(std::move(cells));
}

void TextTable::AddHeading(std::vector<std::string> cells) {
  has_heading_ = true;
  Add(std::move(cells));
}

std::string TextTable::Text() const {
  struct Column {
    std::size_t width = 0;
    bool has_words = false;
  };
  std::vector<Column> columns(rows_.empty() ? 0 : rows_.front().size());
  for (bool is_heading = has_heading_; const std::vector<std::string>& row : rows_) {
    for (std::size_t j = 0; j < row.size(); ++j) {
      columns[j].width = std::max(columns[j].width, DisplayWidth(row[j]));
      columns[j].has_words |= j == 0 || (!is_heading && !IsQuantity(row[j]));
    }
    is_heading = false;
  }

  std::string text;
  for (const std::vector<std::string>& row : rows_) {
    std::string line;
    for (std::size_t j = 0; j < row.size(); ++j) {
      const std::string padding(columns[j].width - DisplayWidth(row[j]), ' ');
      line += (columns[j].has_words ? row[j] + padding : padding + row[j]) + "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += (has_heading_ && text.empty() ? Bold(line) : line) + "\n";
  }
  return text;
}

void TextTable::Print() const { Write(stdout, Text()); }

std::string Rounded(double value) {
  if (std::isnan(value)) return "-";
  const bool is_large = std::abs(value) >= 1e5 && std::abs(value) < 1e12;
  return is_large ? fmt::format("{:.0f}", value) : fmt::format("{:.5g}", value);
}

void PrintRecords(const Json& records) {
  TextTable table;
  std::vector<std::string> cells;
  for (const auto& entry : records.front().items()) cells.push_back(entry.key());
  table.AddHeading(cells);

  for (const Json& record : records) {
    std::ranges::transform(record, cells.begin(), Cell);
    table.Add(cells);
  }
  table.Print();
}

}  // namespace efda::cli
