#include "wire/events.h"

#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "base/limits.h"
#include "base/text.h"
#include "value/sparse.h"
#include "wire/parse.h"

namespace efda::wire {
namespace {

static_assert(v1::Cause_ARRAYSIZE == kCauseNames.size());
static_assert(v1::TextColumn::Type_MAX == static_cast<int>(TextColumn::Type::kAny));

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
  target.set_type(Encode(column.type));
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

void CheckSparse(const v1::SparseColumn& column, std::size_t rows) {
  const auto entries = static_cast<std::uint64_t>(column.indices_size());
  const auto tokens = static_cast<std::uint64_t>(column.tokens_size());
  if (std::cmp_not_equal(column.lengths_size(), rows) ||
      std::accumulate(column.lengths().begin(), column.lengths().end(), std::uint64_t{0}) !=
          entries ||
      (!column.values().empty() && column.values_size() != column.indices_size()) ||
      (tokens > 0 && entries > 0 && std::ranges::max(column.indices()) >= tokens)) {
    throw Error(Cause::kMalformed,
                "the lengths, indices, values and tokens of {} do not fit together",
                Quoted(column.name()));
  }
}

// `room` is how many bytes the message's sparse columns may still take as text.
void DecodeSparse(const v1::SparseColumn& column, std::size_t& room, TextColumn& target) {
  target = {.name = column.name(), .type = TextColumn::Type::kSparse};

  std::string text;
  for (int entry = 0; const std::uint32_t length : column.lengths()) {
    text.clear();
    for (const int end = entry + static_cast<int>(length); entry < end && text.size() <= room;
         ++entry) {
      const fmt::format_int index(column.indices(entry));
      AppendEntry(column.tokens().empty() ? std::string_view(index.data(), index.size())
                                          : column.tokens(static_cast<int>(column.indices(entry))),
                  column.values().empty() ? 1 : column.values(entry), text);
    }
    if (text.size() > room) {
      throw Error(Cause::kLimit, "written as text, a message's sparse columns can take {} MiB",
                  limits::kSparseBytes / limits::kMebibyte);
    }
    room -= text.size();
    target.Add(text);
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

TextColumn::Type DecodeType(int type) {
  if (v1::TextColumn::Type_IsValid(type)) return static_cast<TextColumn::Type>(type);
  throw Error(Cause::kMalformed, "{} is no type of column; it may be from a newer release", type);
}

void Encode(const Batch& batch, v1::Events& events) {
  events.set_rows(static_cast<std::uint32_t>(batch.rows));

  v1::Matrix& matrix = *events.mutable_numbers();
  matrix.Clear();
  *(batch.numbers.single ? matrix.mutable_float32() : matrix.mutable_float64()) =
      batch.numbers.bytes;
  Put(batch.names, *events.mutable_names());

  events.clear_categories();
  events.clear_sparse();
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

  if (batch.rows * static_cast<std::size_t>(events.sparse_size()) > limits::kMessageTexts) {
    throw Error(Cause::kLimit, "a message can have {} texts and parts", limits::kMessageTexts);
  }
  batch.categories.resize(static_cast<std::size_t>(events.categories_size()) +
                          static_cast<std::size_t>(events.sparse_size()));
  auto target = batch.categories.begin();
  for (const v1::TextColumn& column : events.categories()) {
    target->name = column.name();
    target->type = DecodeType(column.type());
    DecodeColumn(column, *target++);
  }
  for (std::size_t room = limits::kSparseBytes; const v1::SparseColumn& column : events.sparse()) {
    CheckSparse(column, batch.rows);
    DecodeSparse(column, room, *target++);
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

v1::Error Encode(const Error& error) {
  v1::Error encoded;
  encoded.set_cause(Encode(error.cause()));
  encoded.set_message(error.what());
  return encoded;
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
