// What each column of a file is for: a feature, the label, the id, the weight, the time or nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "input/event_reader.h"

namespace efda {

enum class Role : std::uint8_t {
  kWaiting,  // A feature that has had no value yet.
  kNumber,
  kText,  // A feature of any other type.
  kLabel,
  kId,
  kWeight,
  kTime,
  kIgnored,
  kUnnamed,  // Must stay empty.
};

// How a column writes its values.
struct Notation {
  DecimalMark mark = DecimalMark::kPoint;
  DateOrder order = DateOrder::kUnknown;
  std::optional<TimeUnit> unit;  // Of the time column's numbers.
};

struct Column {
  [[nodiscard]] bool is_feature() const { return role <= Role::kText; }

  std::string name;  // As the options spell it, if they name it.
  Role role = Role::kWaiting;
  std::optional<ValueType> type;  // A feature's: from the model or, once it has one, its values.
  Notation notation;
};

// Throws unless `name` can name a file's column with this number, counted from 1.
void CheckName(std::string_view name, std::size_t number);

// In quotes, with commas, and only the first few of many.
std::string ListNames(std::span<const std::string> names);

class FileColumns {
 public:
  explicit FileColumns(const ReaderOptions& options);

  // Adds the file's `names` from size() on. Throws for a name that is faulty or is there twice.
  void Extend(std::span<const std::string> names);

  // Throws if the options name a column that is not here. `place` is where it was looked for.
  void CheckRequired(std::string_view place) const;

  // Gives a waiting feature its type.
  void Admit(std::size_t column, ValueType type);

  // For a feature of a message. Without a type, the model reads its texts as it sees fit.
  void Retype(std::size_t column, Role role, std::optional<ValueType> type) {
    columns_[column].role = role;
    columns_[column].type = type;
  }

  void SetNotation(std::size_t column, Notation notation) { columns_[column].notation = notation; }

  [[nodiscard]] std::size_t size() const { return columns_.size(); }
  [[nodiscard]] const Column& operator[](std::size_t column) const { return columns_[column]; }
  [[nodiscard]] bool any_waiting() const { return admitted_ < features_; }

 private:
  // A column that the options name, or that has a default name.
  struct Wanted {
    Column column;
    bool required = false;
    bool found = false;
    bool found_exactly = false;
  };

  void Want(const std::optional<std::string>& name, Role role, bool required);
  Wanted* Find(const std::string& name);
  Column Identify(const std::string& name);
  void Add(Column column);

  std::vector<Wanted> wanted_;  // Of two with one name, the first counts.
  std::vector<Column> columns_;
  bool only_labels_;
  std::size_t features_ = 0;
  std::size_t admitted_ = 0;
};

}  // namespace efda
