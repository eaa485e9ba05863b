#include "input/batch_builder.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "value/time.h"

namespace efda {

void BatchBuilder::Start(const Columns& columns, DecimalMark mark, Chunk& chunk) {
  columns_ = &columns;
  chunk_ = &chunk;
  mark_ = mark;

  Batch& batch = chunk.batch;
  batch.rows = 0;
  batch.names.clear();
  batch.categories.clear();
  batch.categories.reserve(columns.size());  // texts_ points into it.
  batch.labels.Clear();
  batch.ids.Clear();
  batch.weights.clear();
  batch.times.clear();
  chunk.lines.clear();
  chunk.errors.clear();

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
      return {.role = column.role, .index = batch.names.size() - 1};
    case Role::kCategory:
      return PlaceText(column.role, batch.categories.emplace_back(TextColumn{.name = column.name}));
    case Role::kLabel:
      return PlaceText(column.role, batch.labels);
    case Role::kId:
      return PlaceText(column.role, batch.ids);
    default:
      weighted_ = weighted_ || column.role == Role::kWeight;
      timed_ = timed_ || column.role == Role::kTime;
      return {.role = column.role};
  }
}

BatchBuilder::Slot BatchBuilder::PlaceText(Role role, TextColumn& column) {
  texts_.push_back({.column = &column, .repeats = role != Role::kId});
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

  const bool trusts_points = mark_ == DecimalMark::kPoint;
  for (const Cell& cell : record.cells) {
    const Slot& slot = slots_[cell.column];
    if (slot.role == Role::kNumber && cell.form == Cell::Form::kNumber && trusts_points) {
      row[slot.index] = cell.number;
    } else if (std::optional<std::string> fault = Stage(cell, row)) {
      return chunk_->errors.push_back({line, (*columns_)[cell.column].name, *std::move(fault)});
    }
  }
  Commit(line);
}

std::optional<std::string> BatchBuilder::Stage(const Cell& cell, double* row) {
  const Slot& slot = slots_[cell.column];
  if (cell.form == Cell::Form::kNested && slot.role != Role::kIgnored) {
    return fmt::format("the value is {}; flatten it, or ignore the column", cell.text);
  }

  switch (slot.role) {
    case Role::kNumber:
      return StageNumber(cell, row[slot.index]);
    case Role::kWeight:
      return StageNumber(cell, pending_weight_);
    case Role::kTime:
      return StageTime(cell);
    case Role::kCategory:
    case Role::kLabel:
    case Role::kId:
      texts_[slot.index].pending = cell.AsText();
      return std::nullopt;
    case Role::kUnnamed:
      if (cell.AsText().empty()) return std::nullopt;
      return fmt::format("{} is in column {}, which has no name; name it in the header",
                         Quoted(cell.text), cell.column + 1);
    default:
      return std::nullopt;
  }
}

std::optional<std::string> BatchBuilder::StageNumber(const Cell& cell, double& target) const {
  const std::optional<double> value = ReadNumber(cell.text, mark_);
  if (!value) return NumberFault(cell.text);

  if (!std::isnan(*value)) target = *value;
  return std::nullopt;
}

std::optional<std::string> BatchBuilder::StageTime(const Cell& cell) {
  const std::optional<Moment> time = ReadTime(cell.text, mark_);
  pending_time_ = time.value_or(Moment()).seconds;
  if (time) return std::nullopt;
  return fmt::format("{} is no time; write seconds since 1970, or a date like 2024-03-01T14:30:00Z",
                     Quoted(cell.text));
}

void BatchBuilder::Commit(std::uint64_t line) {
  for (Text& text : texts_) text.Commit();
  if (weighted_) chunk_->batch.weights.push_back(pending_weight_);
  if (timed_) chunk_->batch.times.push_back(pending_time_);
  chunk_->lines.push_back(line);
  ++chunk_->batch.rows;
}

void BatchBuilder::Text::Commit() {
  if (!repeats) return column->Add(pending);

  const auto [entry, is_new] =
      codes.try_emplace(absl::string_view(pending.data(), pending.size()), codes.size());
  if (is_new) column->values.emplace_back(pending);
  column->codes.push_back(entry->second);
}

void BatchBuilder::Finish() { chunk_->batch.numbers.Resize(chunk_->batch.rows * width_); }

}  // namespace efda
