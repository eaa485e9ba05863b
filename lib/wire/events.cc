#include "wire/events.h"

#include <numeric>

#include "wire/parse.h"

namespace efda::wire {
namespace {

static_assert(v1::Cause_ARRAYSIZE == kCauseNames.size());

using Texts = google::protobuf::RepeatedPtrField<std::string>;

void Put(const std::vector<std::string>& texts, Texts& target) {
  target.Clear();
  for (const std::string& text : texts) *target.Add() = text;
}

void Take(const Texts& texts, std::vector<std::string>& target) {
  target.assign(texts.begin(), texts.end());
}

bool HasOneValueARow(const TextColumn& column) {
  std::uint32_t row = 0;
  return column.codes.size() == column.values.size() &&
         std::ranges::all_of(column.codes, [&row](std::uint32_t code) { return code == row++; });
}

void EncodeColumn(const TextColumn& column, v1::TextColumn& target) {
  if (!column.name.empty()) target.set_name(column.name);
  Put(column.values, *target.mutable_values());
  if (!HasOneValueARow(column)) {
    target.mutable_codes()->Add(column.codes.begin(), column.codes.end());
  }
}

void DecodeColumn(const v1::TextColumn& column, TextColumn& target) {
  Take(column.values(), target.values);
  if (column.codes().empty()) {
    target.codes.resize(target.values.size());
    std::iota(target.codes.begin(), target.codes.end(), 0);
  } else {
    target.codes.assign(column.codes().begin(), column.codes().end());
  }
}

void DecodeNumbers(v1::Matrix& matrix, Numbers& numbers) {
  numbers.single = !matrix.float32().empty();
  if (numbers.single && !matrix.float64().empty()) {
    throw Error(Cause::kMalformed, "the numbers are given both as float32 and as float64");
  }
  numbers.bytes.swap(numbers.single ? *matrix.mutable_float32() : *matrix.mutable_float64());
}

}  // namespace

void Encode(const Batch& batch, v1::Events& events) {
  events.set_rows(static_cast<std::uint32_t>(batch.rows));

  v1::Matrix& matrix = *events.mutable_numbers();
  matrix.Clear();
  *(batch.numbers.single ? matrix.mutable_float32() : matrix.mutable_float64()) =
      batch.numbers.bytes;
  Put(batch.names, *events.mutable_names());

  events.clear_categories();
  for (const TextColumn& column : batch.categories) EncodeColumn(column, *events.add_categories());

  events.clear_labels();
  events.clear_ids();
  if (!batch.labels.absent()) EncodeColumn(batch.labels, *events.mutable_labels());
  if (!batch.ids.absent()) EncodeColumn(batch.ids, *events.mutable_ids());
  events.mutable_weights()->Assign(batch.weights.begin(), batch.weights.end());
  events.mutable_times()->Assign(batch.times.begin(), batch.times.end());
  events.set_retract(batch.retracts);
  Put(batch.soft_classes, *events.mutable_soft_classes());
  events.mutable_soft_labels()->Assign(batch.soft_labels.begin(), batch.soft_labels.end());
}

void Decode(v1::Events& events, Batch& batch) {
  RejectUnknownFields(events);
  if (!events.has_rows()) {
    throw Error(Cause::kMalformed,
                "the events lack `rows`: it was not set, or they were cut short");
  }

  batch.rows = events.rows();
  DecodeNumbers(*events.mutable_numbers(), batch.numbers);
  Take(events.names(), batch.names);

  batch.categories.resize(static_cast<std::size_t>(events.categories_size()));
  for (auto target = batch.categories.begin(); const v1::TextColumn& column : events.categories()) {
    target->name = column.name();
    DecodeColumn(column, *target++);
  }

  DecodeColumn(events.labels(), batch.labels);
  DecodeColumn(events.ids(), batch.ids);
  batch.weights.assign(events.weights().begin(), events.weights().end());
  batch.times.assign(events.times().begin(), events.times().end());
  batch.retracts = events.retract();
  Take(events.soft_classes(), batch.soft_classes);
  batch.soft_labels.assign(events.soft_labels().begin(), events.soft_labels().end());
  batch.Check();
}

v1::Refusal Encode(const Refusal& refusal) {
  v1::Refusal encoded;
  encoded.set_cause(Encode(refusal.cause));
  encoded.set_message(refusal.message);
  encoded.set_column(refusal.column);
  encoded.set_row(static_cast<std::uint32_t>(refusal.row));
  encoded.set_rows(1);
  return encoded;
}

}  // namespace efda::wire
