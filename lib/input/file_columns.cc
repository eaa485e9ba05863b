#include "input/file_columns.h"

#include <algorithm>
#include <utility>

#include <absl/strings/match.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/spelling.h"
#include "base/text.h"
#include "input/format.h"

namespace efda {
namespace {

// The row numbers that pandas and R write first.
bool IsIndex(std::string_view name, std::size_t column) {
  return column == 0 && (name.empty() || name == "Unnamed: 0");
}

}  // namespace

std::string ListNames(std::span<const std::string> names) {
  constexpr std::size_t kShown = 20;

  std::string list;
  for (const std::string& name : names.first(std::min(names.size(), kShown))) {
    list += (list.empty() ? "" : ", ") + Quoted(name);
  }
  if (names.empty()) return "none";
  return names.size() > kShown ? list + ", ..." : list;
}

void CheckName(std::string_view name, std::size_t number) {
  if (number >= kRecordCells) {
    throw Error(Cause::kLimit, "it has too many columns; the limit is {} features",
                limits::kFeatures);
  }
  if (const std::optional<std::string> fault = TextFault(name)) {
    throw Error(Cause::kMalformed,
                "the name of column {}, {}, {}; rename it, or save the file as UTF-8", number,
                Quoted(name), *fault);
  }
}

FileColumns::FileColumns(const ReaderOptions& options) : only_labels_(options.only_labels) {
  const Role label = options.unlabelled ? Role::kIgnored : Role::kLabel;
  const Role weight = options.unlabelled ? Role::kIgnored : Role::kWeight;

  for (const std::string& name : options.ignored_columns) {
    wanted_.push_back({.column = {.name = name, .role = Role::kIgnored}, .required = true});
  }
  Want(options.label_column, label, /*required=*/!options.unlabelled);
  Want(options.id_column, Role::kId, /*required=*/true);
  Want(options.weight_column, weight, /*required=*/!options.unlabelled);
  Want(options.time_column, options.unlabelled ? Role::kIgnored : Role::kTime,
       /*required=*/!options.unlabelled);
  if (!options.label_column) Want("label", label, /*required=*/only_labels_);
  if (!options.id_column) Want("id", Role::kId, /*required=*/only_labels_);

  for (const auto& [name, type] : options.known_features) {
    if (!only_labels_) wanted_.push_back({.column = {.name = name, .type = type}});
  }
}

void FileColumns::Want(const std::optional<std::string>& name, Role role, bool required) {
  if (!name || *name == "none") return;

  if (required && std::ranges::any_of(
                      wanted_, [&](const Wanted& other) { return other.column.name == *name; })) {
    throw Error(Cause::kInvalid, "the column {} is given two uses; choose one", Quoted(*name));
  }
  wanted_.push_back({.column = {.name = *name, .role = role}, .required = required});
}

void FileColumns::Extend(std::span<const std::string> names) {
  const std::span fresh = names.subspan(size());
  if (fresh.empty()) return;

  for (Wanted& wanted : wanted_) {
    wanted.found_exactly |= std::ranges::find(fresh, wanted.column.name) != fresh.end();
  }
  for (const std::string& name : fresh) {
    CheckName(name, names.size() < kRecordCells ? size() + 1 : names.size());
    Add(Identify(name));
  }
}

FileColumns::Wanted* FileColumns::Find(const std::string& name) {
  for (Wanted& wanted : wanted_) {
    if (wanted.column.name == name) return &wanted;
  }
  for (Wanted& wanted : wanted_) {
    if (!wanted.found_exactly && absl::EqualsIgnoreCase(wanted.column.name, name)) return &wanted;
  }
  return nullptr;
}

Column FileColumns::Identify(const std::string& name) {
  if (Wanted* wanted = Find(name)) {
    wanted->found = true;
    return wanted->column;
  }

  // To ignore an array is to ignore its elements.
  Wanted* array = name.ends_with(']') ? Find(name.substr(0, name.rfind('['))) : nullptr;
  if (array != nullptr && array->column.role == Role::kIgnored) {
    array->found = true;
    return {.name = name, .role = Role::kIgnored};
  }

  if (only_labels_ || IsIndex(name, size())) return {.name = name, .role = Role::kIgnored};
  return {.name = name, .role = name.empty() ? Role::kUnnamed : Role::kWaiting};
}

void FileColumns::Add(Column column) {
  if (column.role != Role::kIgnored && column.role != Role::kUnnamed) {
    const auto twin = std::ranges::find(columns_, column.name, &Column::name);
    if (twin != columns_.end()) {
      throw Error(Cause::kSchema, "columns {} and {} are both named {}; rename one",
                  twin - columns_.begin() + 1, size() + 1, Quoted(column.name));
    }
  }

  if (column.role == Role::kWaiting && ++features_ > limits::kFeatures) {
    throw Error(Cause::kLimit, "it has more features than the limit of {}, from {} on",
                limits::kFeatures, Quoted(column.name));
  }
  columns_.push_back(std::move(column));
}

void FileColumns::CheckRequired(std::string_view place) const {
  for (const Wanted& wanted : wanted_) {
    if (!wanted.required || wanted.found) continue;

    std::vector<std::string> names;
    names.reserve(size());
    for (const Column& column : columns_) names.push_back(column.name);
    throw Error(Cause::kSchema, "there is no column {} in {}{}; the columns are {}",
                Quoted(wanted.column.name), place, Hint(wanted.column.name, names),
                ListNames(names));
  }
}

void FileColumns::Admit(std::size_t column, ValueType type) {
  columns_[column].role = type == ValueType::kNumber ? Role::kNumber : Role::kText;
  columns_[column].type = type;
  ++admitted_;
}

}  // namespace efda
