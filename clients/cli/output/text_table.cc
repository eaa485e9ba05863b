#include "cli/output/text_table.h"

#include <cmath>

#include <fmt/format.h>

#include "base/text.h"
#include "cli/output/console.h"

namespace efda::cli {
namespace {

// In characters, not bytes.
std::size_t Width(const std::string& text) {
  return static_cast<std::size_t>(
      std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; }));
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

void TextTable::Print() const {
  std::vector<std::size_t> widths(rows_.empty() ? 0 : rows_.front().size());
  for (const std::vector<std::string>& row : rows_) {
    for (std::size_t j = 0; j < row.size(); ++j) widths[j] = std::max(widths[j], Width(row[j]));
  }

  for (const std::vector<std::string>& row : rows_) {
    std::string line;
    for (std::size_t j = 0; j < row.size(); ++j) {
      const std::string padding(widths[j] - Width(row[j]), ' ');
      const std::string& last = rows_.back()[j];
      const bool is_numeric = j > 0 && (last == "-" || ParseNumber(last));
      line += (is_numeric ? padding + row[j] : row[j] + padding) + "  ";
    }
    cli::Print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

std::string Rounded(double value) {
  if (std::isnan(value)) return "-";
  const bool is_large = std::abs(value) >= 1e5 && std::abs(value) < 1e12;
  return is_large ? fmt::format("{:.0f}", value) : fmt::format("{:.5g}", value);
}

void PrintRecords(const Json& records) {
  TextTable table;
  std::vector<std::string> cells;
  for (const auto& entry : records.front().items()) cells.push_back(entry.key());
  table.Add(cells);

  for (const Json& record : records) {
    std::ranges::transform(record, cells.begin(), Cell);
    table.Add(cells);
  }
  table.Print();
}

}  // namespace efda::cli
