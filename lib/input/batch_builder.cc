#include "input/batch_builder.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <fmt/core.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/text.h"
#include "value/time.h"

namespace efda {
namespace {

constexpr std::size_t kHashes = 1'024;

TextColumn::Type ToColumnType(std::optional<ValueType> type) {
  if (!type) return TextColumn::Type::kAny;
  switch (*type) {
    case ValueType::kText:
      return TextColumn::Type::kText;
    case ValueType::kTime:
      return TextColumn::Type::kTime;
    case ValueType::kSparse:
      return TextColumn::Type::kSparse;
    default:
      return TextColumn::Type::kCategory;
  }
}

// A bag can also be read as a text, or as one category.
std::optional<std::string> ShapeFault(const Cell& cell, const Column& column) {
  if (column.role == Role::kIgnored) return std::nullopt;
  if (cell.form == Cell::Form::kNested) {
    return fmt::format(
        "the value is {}; give a single value, or have the option name a key inside it, as in {}",
        cell.text, Quoted(column.name + ".key"));
  }
  if (column.role == Role::kText && column.type != ValueType::kTime) return std::nullopt;
  return "the value is a list or an object, and the feature takes a single value";
}

std::string TimeFault(std::string_view text) {
  if (OrderShownBy(text) == DateOrder::kUnknown) {
    return fmt::format("{} is ambiguous; give --date-order dmy or mdy, or write the year first",
                       Quoted(text));
  }
  return fmt::format("{} is no time; write seconds since 1970, or a date like 2024-03-01T14:30:00Z",
                     Quoted(text));
}

}  // namespace

void BatchBuilder::Start(const FileColumns& columns, Chunk& chunk) {
  columns_ = &columns;
  chunk_ = &chunk;

  Batch& batch = chunk.batch;
  rows_before_ = std::exchange(batch.rows, 0);
  batch.names.clear();
  batch.categories.clear();
  batch.categories.reserve(columns.size());  // texts_ points into it.
  batch.labels.Clear();
  batch.ids.Clear();
  batch.weights.clear();
  batch.times.clear();
  chunk.lines.clear();
  chunk.errors.clear();
  chunk.doubtful_labels.clear();

  slots_.clear();
  texts_.clear();
  weighted_ = timed_ = false;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    slots_.push_back(Place(columns[column]));
  }
  width_ = batch.names.size();
}

BatchBuilder::Slot BatchBuilder::Place(const Column& column) {
  Batch& batch = chunk_->batch;
  switch (column.role) {
    case Role::kNumber:
      batch.names.push_back(column.name);
      return {column.role, batch.names.size() - 1, IsPoint(column.notation.mark)};
    case Role::kText:
      batch.categories.push_back({.name = column.name, .type = ToColumnType(column.type)});
      return PlaceText(column.role, batch.categories.back(), column.type == ValueType::kCategory);
    case Role::kLabel:
      return PlaceText(column.role, batch.labels, /*repeats=*/true);
    case Role::kId:
      return PlaceText(column.role, batch.ids, /*repeats=*/false);
    default:
      weighted_ = weighted_ || column.role == Role::kWeight;
      timed_ = timed_ || column.role == Role::kTime;
      return {.role = column.role};
  }
}

BatchBuilder::Slot BatchBuilder::PlaceText(Role role, TextColumn& column, bool repeats) {
  column.codes.reserve(rows_before_);
  if (!repeats) column.values.reserve(rows_before_);
  texts_.push_back(
      {.column = &column, .latest = std::vector<std::uint32_t>(repeats ? kHashes : 0)});
  return {.role = role, .index = texts_.size() - 1};
}

void BatchBuilder::Add(const Record& record, std::uint64_t line) {
  if (!record.fault.empty()) return chunk_->errors.push_back({line, "", record.fault});

  Batch& batch = chunk_->batch;
  double* row = batch.numbers.Resize((batch.rows + 1) * width_).last(width_).data();
  std::fill_n(row, width_, std::numeric_limits<double>::quiet_NaN());
  for (Text& text : texts_) text.pending = "";
  pending_weight_ = 1;
  pending_time_ = std::numeric_limits<double>::quiet_NaN();
  pending_doubt_ = "";

  for (const Cell& cell : record.cells) {
    const Slot& slot = slots_[cell.column];
    if (slot.trusts_points &&
        (cell.form == Cell::Form::kNumber || cell.form == Cell::Form::kExact)) {
      row[slot.index] = cell.number;
    } else if (std::optional<std::string> fault = Stage(cell, row)) {
      return chunk_->errors.push_back({line, (*columns_)[cell.column].name, *std::move(fault)});
    }
  }
  Commit(line);
}

std::optional<std::string> BatchBuilder::Stage(const Cell& cell, double* row) {
  const Slot& slot = slots_[cell.column];
  const Column& column = (*columns_)[cell.column];
  if (cell.form == Cell::Form::kNested || cell.form == Cell::Form::kBag) {
    if (std::optional<std::string> fault = ShapeFault(cell, column)) return fault;
  }

  switch (slot.role) {
    case Role::kNumber:
      return StageNumber(cell, row[slot.index]);
    case Role::kWeight:
      return StageNumber(cell, pending_weight_);
    case Role::kTime:
      return StageTime(cell);
    case Role::kText:
    case Role::kLabel:
    case Role::kId: {
      Text& text = texts_[slot.index];
      if (column.type == ValueType::kTime) return StageFeatureTime(cell, text);

      text.pending = cell.AsText();
      if (slot.role == Role::kLabel && text.pending.empty() && cell.text != "\\N") {
        pending_doubt_ = cell.text;
      }
      return std::nullopt;
    }
    case Role::kUnnamed:
      if (cell.AsText().empty()) return std::nullopt;
      return fmt::format("{} is in column {}, which has no name; name it in the header",
                         Quoted(cell.text), cell.column + 1);
    default:
      return std::nullopt;
  }
}

std::optional<std::string> BatchBuilder::StageNumber(const Cell& cell, double& target) const {
  const std::optional<double> value = cell.AsNumber((*columns_)[cell.column].notation.mark);
  if (!value) return NumberFault(cell.text);

  if (!std::isnan(*value)) target = *value;
  return std::nullopt;
}

// The model reads it, but knows nothing of the column's order.
std::optional<std::string> BatchBuilder::StageFeatureTime(const Cell& cell, Text& text) const {
  text.pending = cell.AsText();
  if (!OrderShownBy(cell.text)) return std::nullopt;

  std::optional<std::string> date =
      WithYearFirst(cell.text, (*columns_)[cell.column].notation.order);
  if (!ReadDate(date ? *date : cell.text)) return TimeFault(cell.text);
  if (date) text.pending = text.rewritten = *std::move(date);
  return std::nullopt;
}

// In a column of seconds every number is taken as it is, and the model refuses one that leaps.
std::optional<std::string> BatchBuilder::StageTime(const Cell& cell) {
  const Notation& notation = (*columns_)[cell.column].notation;
  const std::optional<double> number = cell.AsNumber(notation.mark);
  if (number && (std::isnan(*number) || notation.unit == TimeUnit::kSeconds)) {
    pending_time_ = *number;
    return std::nullopt;
  }
  if (number && notation.unit && notation.unit != UnitOf(*number)) {
    return fmt::format("{} is not a time in the unit of the column's first rows",
                       Quoted(cell.text));
  }

  const std::optional<std::string> date = WithYearFirst(cell.text, notation.order);
  const std::optional<Moment> time =
      number ? ReadTime(*number) : ReadTime(date ? *date : cell.text, notation.mark);
  if (!time) return TimeFault(cell.text);

  pending_time_ = time->seconds;
  return std::nullopt;
}

void BatchBuilder::Commit(std::uint64_t line) {
  for (Text& text : texts_) text.Commit();
  if (weighted_) chunk_->batch.weights.push_back(pending_weight_);
  if (timed_) chunk_->batch.times.push_back(pending_time_);
  if (!pending_doubt_.empty()) ++chunk_->doubtful_labels[std::string(pending_doubt_)];
  chunk_->lines.push_back(line);
  ++chunk_->batch.rows;
}

void BatchBuilder::Text::Commit() {
  if (latest.empty()) return column->Add(pending);

  std::uint32_t& code = latest[XXH3_64bits(pending.data(), pending.size()) % kHashes];
  if (code < column->values.size() && column->values[code] == pending) {
    column->codes.push_back(code);
  } else {
    code = column->values.size();
    column->Add(pending);
  }
}

void BatchBuilder::Finish() { chunk_->batch.numbers.Resize(chunk_->batch.rows * width_); }

}  // namespace efda
