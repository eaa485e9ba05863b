#include "input/sample.h"

#include <algorithm>

namespace efda {
namespace {

bool IsFirstValue(const Cell& cell, const Column& column) {
  if (column.role != Role::kWaiting || cell.form == Cell::Form::kNested) return false;
  if (column.known_type == ColumnType::kCategory) return !cell.AsText().empty();
  return !IsMissingNumber(cell.text);
}

// 1 for a number and -1 for text. A dash may be zero, nothing or a category.
int Vote(const Cell& cell) {
  if (cell.text == "-") return 0;
  return cell.form == Cell::Form::kNumber || LooksNumeric(cell.text) ? 1 : -1;
}

}  // namespace

bool WakesColumn(const Record& record, const Columns& columns) {
  return columns.any_waiting() && std::ranges::any_of(record.cells, [&columns](const Cell& cell) {
           return IsFirstValue(cell, columns[cell.column]);
         });
}

void Sample::Add(const Record& record, bool due) {
  tallies_.resize(columns_.size());

  for (const Cell& cell : record.cells) {
    Tally& tally = tallies_[cell.column];
    if (IsFirstValue(cell, columns_[cell.column])) {
      tally.due = tally.due || due;
      tally.numbers_over_texts += Vote(cell);
    }

    const DecimalMark mark = MarkShownBy(cell.text);
    if (mark == DecimalMark::kPoint) ++tally.points_over_commas;
    if (mark == DecimalMark::kComma) --tally.points_over_commas;
  }
}

void Sample::AdmitColumns() {
  for (std::size_t column = 0; column < tallies_.size(); ++column) {
    if (!tallies_[column].due) continue;

    // A tie is numeric, so that even in two rows a typo is reported.
    const bool numeric = tallies_[column].numbers_over_texts >= 0;
    const ColumnType seen = numeric ? ColumnType::kNumber : ColumnType::kCategory;
    columns_.Admit(column, columns_[column].known_type.value_or(seen));
  }
}

DecimalMark Sample::Mark(DecimalMark usual) const {
  std::ptrdiff_t points_over_commas = 0;
  for (std::size_t column = 0; column < tallies_.size(); ++column) {
    const Role role = columns_[column].role;
    if (role == Role::kNumber || role == Role::kWeight) {
      points_over_commas += tallies_[column].points_over_commas;
    }
  }

  if (points_over_commas == 0) return usual;
  return points_over_commas > 0 ? DecimalMark::kPoint : DecimalMark::kComma;
}

}  // namespace efda
