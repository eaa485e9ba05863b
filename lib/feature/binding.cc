#include "feature/binding.h"

#include <algorithm>
#include <cmath>

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include "base/limits.h"
#include "base/text.h"
#include "numeric/kernels.h"
#include "value/sparse.h"
#include "value/time.h"

namespace efda {
namespace {

// A new column's type is inferred from its first so many values.
constexpr std::size_t kTypingValues = 1024;

bool IsValidWeight(double weight) {
  return weight == 0 || (weight >= 1 / limits::kWeight && weight <= limits::kWeight);
}

bool AllValid(const TextColumn& column) {
  return std::ranges::none_of(column.values,
                              [](const std::string& text) { return TextFault(text).has_value(); });
}

std::optional<std::string> NumberFault(double value, const Feature* feature) {
  if (std::abs(value) > limits::kMagnitude) {
    return fmt::format("needs a finite value of size up to {:g}, got {}", limits::kMagnitude,
                       value);
  }
  if (feature == nullptr || feature->support.Contains(value)) return std::nullopt;
  return fmt::format("{} needs {}, got {}", feature->type, feature->support.description, value);
}

std::string TimeFault(const std::string& value) {
  return fmt::format("needs a time, such as 2024-03-01T14:30:00Z or seconds since 1970, got {}",
                     value);
}

std::optional<std::string> SparseFault(std::string_view entries) {
  for (SparseReader reader(entries); const auto entry = reader.Next();) {
    if (auto fault = NumberFault(entry->value, nullptr)) {
      return fmt::format("the entry {} {}", Quoted(entry->token), *fault);
    }
  }
  return std::nullopt;
}

// For a value that is written as text.
std::optional<std::string> ValueFault(std::string_view text, const Binding::Column& column) {
  if (column.holds == ValueType::kNumber) {
    const std::optional<double> value = ReadNumber(Trim(text), DecimalMark::kPoint);
    if (!value) return fmt::format("needs a number, got the text {}", Quoted(text));
    return std::isnan(*value) ? std::nullopt : NumberFault(*value, column.feature);
  }
  if (column.holds == ValueType::kTime) {
    return ReadTime(Trim(text)) ? std::nullopt : std::optional(TimeFault(Quoted(text)));
  }

  if (const std::optional<std::string> fault = TextFault(text, limits::kValueBytes)) {
    return fmt::format("the value {} {}", Quoted(text), *fault);
  }
  return column.holds == ValueType::kSparse ? SparseFault(text) : std::nullopt;
}

void CheckSoftClasses(const Batch& batch, const Schema& schema) {
  if (!batch.soft_classes.empty() && schema.numeric_label) {
    throw Error(Cause::kSchema, "soft labels, for a model whose label is a number");
  }
  absl::flat_hash_set<std::string> seen;
  for (const std::string& name : batch.soft_classes) {
    if (name.empty() || TextFault(name) || !seen.insert(name).second) {
      throw Error(Cause::kInvalid, "the soft class {} is invalid or repeated", Quoted(name));
    }
  }
}

std::optional<std::string> SharesFault(std::span<const double> shares) {
  double total = 0;
  for (const double share : shares) {
    if (share < 0) return fmt::format("a soft label cannot be negative, got {}", share);
    if (share > 0) total += share;
  }
  if (total == 0 || std::abs(total - 1) <= 0.02) return std::nullopt;
  return fmt::format("soft labels must sum to 1, got {}", total);
}

std::optional<std::string> TargetFault(std::string_view label, const Support& support) {
  const std::optional<double> target = ParseNumber(label);
  if (label.empty() || (target && support.Contains(*target))) return std::nullopt;
  return fmt::format("the label must be {}, got {}", support.description, Quoted(label));
}

}  // namespace

Binding::Binding(const Batch& batch, const Schema& schema)
    : batch_(&batch), numeric_label_(schema.numeric_label ? &*schema.numeric_label : nullptr) {
  MatchColumns(schema);
  if (!numbers_in_place_ || !batch.categories.empty()) RejectRepeats();
  CheckSoftClasses(batch, schema);
  GatherBounds();

  const auto can_fail = [this](const Column& column) { return CanFail(column); };
  only_numbers_can_fail_ = batch.soft_classes.empty() && numeric_label_ == nullptr &&
                           std::ranges::none_of(columns_, can_fail) &&
                           std::ranges::all_of(batch.weights, IsValidWeight) &&

                           AllValid(batch.labels) && AllValid(batch.ids);
}

void Binding::MatchColumns(const Schema& schema) {
  const std::size_t width = batch_->width();
  const std::size_t expected = schema.shape().numbers;
  const bool by_position = batch_->names.empty() && expected > 0;
  if (by_position && width > 0 && width != expected) {
    throw Error(Cause::kSchema, "{} columns without names, for a model of {} numeric features",
                width, expected);
  }

  numbers_in_place_ = width == expected;
  columns_.reserve(width + batch_->categories.size());
  for (std::size_t index = 0; index < width; ++index) {
    Column& column = columns_.emplace_back(Column{.index = index});
    if (by_position || (index < expected && schema.number(index).name == batch_->names[index])) {
      column.feature = &schema.number(index);
    } else {
      column.feature = schema.Find(Name(column));
      numbers_in_place_ = false;
    }
  }
  for (std::size_t index = 0; index < batch_->categories.size(); ++index) {
    columns_.push_back({schema.Find(batch_->categories[index].name), /*is_text=*/true, index});
  }

  for (Column& column : columns_) {
    if (column.feature != nullptr) {
      column.holds = column.feature->holds;
      continue;
    }
    CheckFeatureName(Name(column));
    column.holds = Infer(column, schema);
    unknown_.Add(column.holds);
  }
}

ValueType Binding::Infer(const Column& column, const Schema& schema) const {
  if (!column.is_text) {
    if (!schema.infers_types || batch_->names.empty()) return ValueType::kNumber;

    std::vector<double> values;
    for (std::size_t row = 0; row < batch_->rows && values.size() < kTypingValues; ++row) {
      const double value = batch_->numbers[row * batch_->names.size() + column.index];
      if (!std::isnan(value)) values.push_back(value);
    }
    return InferType(Name(column), values);
  }

  const TextColumn& texts = batch_->categories[column.index];
  switch (texts.type) {
    case TextColumn::Type::kCategory:
      return ValueType::kCategory;
    case TextColumn::Type::kText:
      return ValueType::kText;
    case TextColumn::Type::kTime:
      return ValueType::kTime;
    case TextColumn::Type::kSparse:
      return ValueType::kSparse;
    default:
      break;
  }

  const bool may_be_number = texts.type == TextColumn::Type::kAny;
  if (!schema.infers_types && !may_be_number) return ValueType::kCategory;

  std::vector<std::string_view> values;
  for (std::size_t row = 0; row < batch_->rows && values.size() < kTypingValues; ++row) {
    if (!texts[row].empty()) values.push_back(Trim(texts[row]));
  }
  return InferType(texts.name, values, may_be_number);
}

// Apart from a number that lies outside its feature's support.
bool Binding::CanFail(const Column& column) const {
  if (!column.is_text) return column.holds == ValueType::kTime;
  return std::ranges::any_of(batch_->categories[column.index].values, [&](const std::string& text) {
    return ValueFault(text, column).has_value();
  });
}

void Binding::RejectRepeats() const {
  absl::flat_hash_set<std::string> names;
  for (const Column& column : columns_) {
    if (!names.insert(Name(column)).second) {
      throw Error(Cause::kSchema, "two columns are named {}", Quoted(Name(column)));
    }
  }
}

void Binding::GatherBounds() {
  const auto is_restricted = [](const Column& column) {
    return column.feature != nullptr && !column.feature->support.description.empty();
  };
  if (std::ranges::none_of(columns_, is_restricted)) return;

  const Support any;
  for (const Column& column : std::span(columns_).first(batch_->width())) {
    const Support& support = column.feature != nullptr ? column.feature->support : any;
    lowest_.push_back(support.lowest);
    highest_.push_back(support.highest);
    whole_.push_back(support.whole ? 1 : 0);
  }
}

std::string Binding::Name(const Column& column) const {
  if (column.feature != nullptr) return column.feature->name;
  if (column.is_text) return batch_->categories[column.index].name;
  return batch_->names.empty() ? fmt::format("x{}", column.index) : batch_->names[column.index];
}

bool Binding::Passes(ConstView numbers) const {
  return only_numbers_can_fail_ &&
         (lowest_.empty() || kernels::AllWithin(numbers, lowest_, highest_, whole_));
}

bool Binding::HasValue(const Column& column, std::size_t row,
                       std::span<const double> numbers) const {
  return column.is_text ? !batch_->categories[column.index][row].empty()
                        : !std::isnan(numbers[column.index]);
}

std::optional<std::string> Binding::Fault(const Column& column, std::size_t row,
                                          std::span<const double> numbers) const {
  if (!HasValue(column, row, numbers)) return std::nullopt;
  if (column.is_text) return ValueFault(batch_->categories[column.index][row], column);

  const double value = numbers[column.index];
  if (column.holds == ValueType::kTime && !ReadTime(value)) return TimeFault(fmt::to_string(value));
  return NumberFault(value, column.feature);
}

std::optional<Refusal> Binding::Check(std::size_t row, std::span<const double> numbers) const {
  for (const Column& column : columns_) {
    if (auto fault = Fault(column, row, numbers)) {
      return Refusal{.row = row, .column = Name(column), .message = std::move(*fault)};
    }
  }
  return CheckLabel(row);
}

std::optional<Refusal> Binding::CheckLabel(std::size_t row) const {
  if (only_numbers_can_fail_) return std::nullopt;
  for (const auto& [what, text] :
       {std::pair("label", batch_->labels[row]), std::pair("id", batch_->ids[row])}) {
    if (const auto fault = TextFault(text)) {
      return Refusal{.row = row,
                     .message = fmt::format("the {} {} {}", what, Quoted(text), *fault)};
    }
  }

  if (auto fault = numeric_label_ != nullptr ? TargetFault(batch_->labels[row], *numeric_label_)
                                             : SharesFault(batch_->Shares(row))) {
    return Refusal{.row = row, .message = std::move(*fault)};
  }

  if (batch_->weights.empty() || IsValidWeight(batch_->weights[row])) return std::nullopt;
  return Refusal{
      .row = row,
      .message = fmt::format("the weight must be 0, or from {:g} to {:g}, got {}",
                             1 / limits::kWeight, limits::kWeight, batch_->weights[row])};
}

const Binding::Column* Binding::FirstUnknown(std::size_t row,
                                             std::span<const double> numbers) const {
  const auto column = std::ranges::find_if(columns_, [&](const Column& candidate) {
    return candidate.feature == nullptr && HasValue(candidate, row, numbers);
  });
  return column == columns_.end() ? nullptr : &*column;
}

bool Binding::HasKnown(std::size_t row, std::span<const double> numbers) const {
  return std::ranges::any_of(columns_, [&](const Column& column) {
    return column.feature != nullptr && HasValue(column, row, numbers);
  });
}

}  // namespace efda
