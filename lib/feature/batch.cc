#include "feature/batch.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "base/limits.h"
#include "base/text.h"

namespace efda {
namespace {

void CheckColumn(const TextColumn& column, std::size_t rows, std::string_view what) {
  if (column.codes.size() != rows) {
    throw Error(Cause::kMalformed, "{} has {} values for {} rows", what, column.codes.size(), rows);
  }
  if (rows > 0 && std::ranges::max(column.codes) >= column.values.size()) {
    throw Error(Cause::kMalformed, "{} has a code past its {} values", what, column.values.size());
  }
}

// Adds the `added` rows of `source` to the `rows` rows of `target`. Either may be absent.
void AppendColumn(TextColumn& target, std::size_t rows, const TextColumn& source,
                  std::size_t added) {
  if (target.absent() && source.absent()) return;

  const auto pad_to = [&target](std::size_t count) {
    target.codes.resize(count, static_cast<std::uint32_t>(target.values.size()));
    target.values.emplace_back();
  };
  if (target.absent() && rows > 0) pad_to(rows);
  if (source.absent()) return pad_to(rows + added);

  const auto offset = static_cast<std::uint32_t>(target.values.size());
  for (const std::string& value : source.values) target.values.push_back(value);
  for (const std::uint32_t code : source.codes) target.codes.push_back(offset + code);
}

TextColumn SliceColumn(const TextColumn& column, std::size_t first, std::size_t count) {
  TextColumn slice{.name = column.name, .type = column.type};
  if (column.absent()) return slice;

  std::unordered_map<std::uint32_t, std::uint32_t> new_codes;
  for (const std::uint32_t code : std::span(column.codes).subspan(first, count)) {
    const auto [entry, is_new] = new_codes.try_emplace(code, slice.values.size());
    if (is_new) slice.values.push_back(column.values[code]);
    slice.codes.push_back(entry->second);
  }
  return slice;
}

std::size_t ColumnBytes(const TextColumn& column) {
  std::size_t bytes = column.name.size() + 2 * column.codes.size();
  for (const std::string& value : column.values) bytes += value.size() + 2;
  return bytes;
}

}  // namespace

void Numbers::Assign(std::span<const double> values) {
  single = false;
  bytes.assign(reinterpret_cast<const char*>(values.data()), values.size_bytes());
}

void Numbers::Assign(std::span<const float> values) {
  single = true;
  bytes.assign(reinterpret_cast<const char*>(values.data()), values.size_bytes());
}

std::span<double> Numbers::Resize(std::size_t count) {
  single = false;
  bytes.resize(count * sizeof(double));
  return {reinterpret_cast<double*>(bytes.data()), count};
}

TextColumn TextColumn::Of(std::vector<std::string> texts, std::string name) {
  TextColumn column{.name = std::move(name), .values = std::move(texts)};
  column.codes.resize(column.values.size());
  std::iota(column.codes.begin(), column.codes.end(), 0);
  return column;
}

void TextColumn::Add(std::string_view text) {
  codes.push_back(static_cast<std::uint32_t>(values.size()));
  values.emplace_back(text);
}

void TextColumn::Clear() {
  values.clear();
  codes.clear();
}

std::size_t Batch::bytes() const {
  std::size_t total =
      numbers.bytes.size() + (weights.size() + times.size() + soft_labels.size()) * sizeof(double);
  for (const std::string& name : soft_classes) total += name.size() + 2;
  for (const std::string& name : names) total += name.size() + 2;
  for (const TextColumn& column : categories) total += ColumnBytes(column);
  return total + ColumnBytes(labels) + ColumnBytes(ids);
}

void Batch::Check() const {
  if (rows > limits::kMessageRows) {
    throw Error(Cause::kLimit, "{} rows in one message; the limit is {}", rows,
                limits::kMessageRows);
  }
  if (numbers.bytes.size() != rows * width() * numbers.value_bytes()) {
    throw Error(Cause::kMalformed, "{} bytes of numbers do not make {} equal rows",
                numbers.bytes.size(), rows);
  }
  if (rows > 0 && !names.empty() && names.size() != width()) {
    throw Error(Cause::kMalformed, "{} names for {} columns of numbers", names.size(), width());
  }
  if (const std::size_t columns = width() + categories.size(); columns > limits::kFeatures) {
    throw Error(Cause::kLimit, "{} features; the limit is {}", columns, limits::kFeatures);
  }
  if (!weights.empty() && weights.size() != rows) {
    throw Error(Cause::kMalformed, "{} weights for {} rows", weights.size(), rows);
  }

  if (!times.empty() && times.size() != rows) {
    throw Error(Cause::kMalformed, "{} times for {} rows", times.size(), rows);
  }
  if (retracts && rows > 0 &&
      (ids.absent() || has_features() || !labels.absent() || !soft_classes.empty())) {
    throw Error(Cause::kMalformed, "a retraction has ids, and no features or labels");
  }
  if (soft_labels.size() != rows * soft_classes.size()) {
    throw Error(Cause::kMalformed, "{} soft labels for {} rows of {} classes", soft_labels.size(),
                rows, soft_classes.size());
  }

  for (const TextColumn& column : categories) CheckColumn(column, rows, Quoted(column.name));
  if (!labels.absent()) CheckColumn(labels, rows, "the label column");
  if (!ids.absent()) CheckColumn(ids, rows, "the id column");
}

bool Batch::Matches(const Batch& other) const {
  return numbers.single == other.numbers.single &&
         numbers.bytes.size() * other.rows == other.numbers.bytes.size() * rows &&
         names == other.names && soft_classes == other.soft_classes &&
         weights.empty() == other.weights.empty() && times.empty() == other.times.empty() &&
         retracts == other.retracts &&
         std::ranges::equal(categories, other.categories, [](const auto& ours, const auto& theirs) {
           return ours.name == theirs.name && ours.type == theirs.type;
         });
}

void Batch::Append(const Batch& other) {
  numbers.bytes += other.numbers.bytes;
  weights.insert(weights.end(), other.weights.begin(), other.weights.end());
  times.insert(times.end(), other.times.begin(), other.times.end());
  soft_labels.insert(soft_labels.end(), other.soft_labels.begin(), other.soft_labels.end());
  for (std::size_t column = 0; column < categories.size(); ++column) {
    AppendColumn(categories[column], rows, other.categories[column], other.rows);
  }
  AppendColumn(labels, rows, other.labels, other.rows);
  AppendColumn(ids, rows, other.ids, other.rows);
  rows += other.rows;
}

Batch Batch::Slice(std::size_t first, std::size_t count) const {
  Batch slice{.rows = count,
              .names = names,
              .labels = SliceColumn(labels, first, count),
              .ids = SliceColumn(ids, first, count),
              .retracts = retracts};

  const std::size_t row_bytes = width() * numbers.value_bytes();
  slice.numbers.single = numbers.single;
  slice.numbers.bytes = numbers.bytes.substr(first * row_bytes, count * row_bytes);

  for (const TextColumn& column : categories) {
    slice.categories.push_back(SliceColumn(column, first, count));
  }
  if (!weights.empty()) {
    slice.weights.assign(weights.data() + first, weights.data() + first + count);
  }
  if (!times.empty()) slice.times.assign(times.data() + first, times.data() + first + count);
  slice.soft_classes = soft_classes;
  slice.soft_labels.assign(soft_labels.data() + first * soft_classes.size(),
                           soft_labels.data() + (first + count) * soft_classes.size());
  return slice;
}

}  // namespace efda
