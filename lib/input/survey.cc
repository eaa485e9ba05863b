#include "input/survey.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>

namespace efda {
namespace {

bool IsFirstValue(const Cell& cell, const Column& column) {
  if (column.role != Role::kWaiting || cell.form == Cell::Form::kNested) return false;
  if (cell.form == Cell::Form::kBag) return true;

  const bool takes_any_text = column.type && column.type != ValueType::kNumber;
  return takes_any_text ? !cell.AsText().empty() : !IsMissingNumber(cell.text);
}

// As MarkShownBy(), but without parsing most numbers again.
DecimalMark MarkOfPlainNumber(std::string_view text) {
  const std::size_t point = text.find('.');
  if (point == std::string_view::npos) return DecimalMark::kUnknown;
  return text.substr(point).size() == std::string_view(".000").size() ? MarkShownBy(text)
                                                                      : DecimalMark::kPoint;
}

}  // namespace

bool WakesColumn(const Record& record, const FileColumns& columns) {
  return columns.any_waiting() && std::ranges::any_of(record.cells, [&columns](const Cell& cell) {
           return IsFirstValue(cell, columns[cell.column]);
         });
}

void Survey::Add(const Record& record, bool due) {
  tallies_.resize(columns_.size());

  for (const Cell& cell : record.cells) {
    const Column& column = columns_[cell.column];
    Tally& tally = tallies_[cell.column];
    tally.CountNotation(cell, column);
    if (!IsFirstValue(cell, column)) continue;

    tally.due = tally.due || due;
    tally.has_bags = tally.has_bags || cell.form == Cell::Form::kBag;
    tally.values += cell.text;
    tally.sizes.push_back(cell.text.size());
  }
}

void Survey::Settle(DecimalMark usual, DateOrder order) {
  const auto order_of = [order](const Tally& tally) {
    return order == DateOrder::kUnknown ? tally.Order() : order;
  };

  for (std::size_t index = 0; Tally & tally : tallies_) {
    const Column& column = columns_[index];
    if (std::exchange(tally.due, false)) {
      columns_.Admit(index, column.type ? *column.type : tally.Type(column.name, order_of(tally)));
    }
    tally.values.clear();
    tally.sizes.clear();
    ++index;
  }

  const DecimalMark of_file = MarkOfFile(usual);
  for (std::size_t index = 0; const Tally& tally : tallies_) {
    columns_.SetNotation(index++, {tally.Mark(of_file), order_of(tally), tally.Unit()});
  }
}

// For a column that shows no mark. It has no fractions, so the other mark can only part groups.
DecimalMark Survey::MarkOfFile(DecimalMark usual) const {
  std::ptrdiff_t points = 0;
  std::ptrdiff_t commas = 0;
  for (std::size_t column = 0; column < tallies_.size(); ++column) {
    const Role role = columns_[column].role;
    if (role != Role::kNumber && role != Role::kWeight) continue;
    points += tallies_[column].points;
    commas += tallies_[column].commas;
  }

  if (points == commas) return usual;
  if (points > commas) return commas == 0 ? DecimalMark::kPointWithGroups : DecimalMark::kPoint;
  return points == 0 ? DecimalMark::kCommaWithGroups : DecimalMark::kComma;
}

void Survey::Tally::CountNotation(const Cell& cell, const Column& column) {
  if (column.role == Role::kIgnored) return;

  const bool is_plain = cell.form == Cell::Form::kNumber || cell.form == Cell::Form::kExact;
  const DecimalMark mark = is_plain ? MarkOfPlainNumber(cell.text) : MarkShownBy(cell.text);
  points += IsPoint(mark) ? 1 : 0;
  commas += IsComma(mark) ? 1 : 0;
  groups += HasGroups(mark) ? 1 : 0;

  const std::optional<DateOrder> order = is_plain ? std::nullopt : OrderShownBy(cell.text);
  days_first += order == DateOrder::kDayFirst ? 1 : 0;
  months_first += order == DateOrder::kMonthFirst ? 1 : 0;

  if (column.role != Role::kTime) return;
  const std::optional<double> number = cell.AsNumber(DecimalMark::kPoint);
  if (number && !std::isnan(*number)) ++units.at(static_cast<std::size_t>(UnitOf(*number)));
}

DecimalMark Survey::Tally::Mark(DecimalMark of_file) const {
  if (points == 0 && commas == 0) return of_file;

  const bool has_groups = groups > 0 && (points == 0 || commas == 0);
  if (points >= commas) return has_groups ? DecimalMark::kPointWithGroups : DecimalMark::kPoint;
  return has_groups ? DecimalMark::kCommaWithGroups : DecimalMark::kComma;
}

DateOrder Survey::Tally::Order() const {
  if ((days_first > 0) == (months_first > 0)) return DateOrder::kUnknown;
  return days_first > 0 ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
}

// The commonest, and of two the coarser.
std::optional<TimeUnit> Survey::Tally::Unit() const {
  const auto* const most = std::ranges::max_element(units);
  if (*most == 0) return std::nullopt;
  return static_cast<TimeUnit>(most - units.begin());
}

ValueType Survey::Tally::Type(std::string_view name, DateOrder order) const {
  if (has_bags) return ValueType::kSparse;

  std::deque<std::string> dates;
  std::vector<std::string_view> texts;
  for (std::string_view rest = values; const std::size_t size : sizes) {
    std::string_view& text = texts.emplace_back(rest.substr(0, size));
    rest.remove_prefix(size);
    if (auto date = WithYearFirst(text, order)) text = dates.emplace_back(*std::move(date));
  }
  return InferType(name, texts, /*may_be_number=*/true);
}

}  // namespace efda
