// A block of events as a user gives them: by column, with names, before any model has seen them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace efda {

// A row-major matrix in the precision that its sender chose. NaN is a missing value.
class Numbers {
 public:
  Numbers() = default;
  explicit Numbers(std::span<const double> values) { Assign(values); }
  explicit Numbers(std::span<const float> values) { Assign(values); }

  void Assign(std::span<const double> values);
  void Assign(std::span<const float> values);

  // Makes this `count` float64 values, for the caller to fill. Keeps those that it had.
  std::span<double> Resize(std::size_t count);

  [[nodiscard]] std::size_t value_bytes() const { return single ? sizeof(float) : sizeof(double); }
  [[nodiscard]] std::size_t size() const { return bytes.size() / value_bytes(); }

  [[nodiscard]] double operator[](std::size_t i) const {
    return single ? As<float>()[i] : As<double>()[i];
  }

  // T must match `single`.
  template <typename T>
  [[nodiscard]] std::span<const T> As() const {
    return {reinterpret_cast<const T*>(bytes.data()), size()};
  }

  bool single = false;  // float32, not float64.
  std::string bytes;    // A string, so that it swaps with a protobuf field without a copy.
};

// One text a row: values[codes[row]]. An empty text is absent, and so is a column with no codes.
struct TextColumn {
  // What a feature becomes that the model does not have yet. One that it has keeps its type.
  enum class Type : std::uint8_t {
    kUntyped,  // A category, a text or a time, as its values suggest.
    kCategory,
    kText,
    kTime,
    kSparse,  // As value/sparse.h writes it.
    kAny,     // Whatever its values suggest, as in a file: a number too.
  };

  std::string name;
  std::vector<std::string> values;  // Need not be distinct.
  std::vector<std::uint32_t> codes;
  Type type = Type::kUntyped;

  // A column with these texts, one a row.
  static TextColumn Of(std::vector<std::string> texts, std::string name = {});

  [[nodiscard]] bool absent() const { return codes.empty(); }

  [[nodiscard]] std::string_view operator[](std::size_t row) const {
    return absent() ? std::string_view() : values[codes[row]];
  }

  void Add(std::string_view text);
  void Clear();
};

struct Batch {
  std::size_t rows = 0;
  Numbers numbers;
  std::vector<std::string> names;      // One for each column of `numbers`, or none.
  std::vector<TextColumn> categories;  // Every feature that is written as text.
  TextColumn labels;
  TextColumn ids;
  std::vector<double> weights;  // One a row, or none for all 1.
  std::vector<double> times;    // In Unix seconds: one a row, or none. NaN is the time of receipt.

  // The rows are ids of events to take back, and have nothing else.
  bool retracts = false;

  // For a row that is spread over classes: rows x soft_classes, each row summing to 1. Such a row's
  // label is not learned. NaN is 0, and a row of zeros is not spread.
  std::vector<std::string> soft_classes;
  std::vector<double> soft_labels;

  [[nodiscard]] std::span<const double> Shares(std::size_t row) const {
    return std::span(soft_labels).subspan(row * soft_classes.size(), soft_classes.size());
  }

  // The number of numeric columns.
  [[nodiscard]] std::size_t width() const { return rows == 0 ? 0 : numbers.size() / rows; }

  [[nodiscard]] bool has_features() const { return width() + categories.size() > 0; }
  [[nodiscard]] double weight(std::size_t row) const { return weights.empty() ? 1 : weights[row]; }

  // About the size of its message.
  [[nodiscard]] std::size_t bytes() const;

  // Throws unless every column has `rows` rows and the batch is within the limits.
  void Check() const;

  // Whether Append() can take `other`: it has the same columns in the same precision.
  [[nodiscard]] bool Matches(const Batch& other) const;
  void Append(const Batch& other);

  // A copy of `count` rows, from row `first` on.
  [[nodiscard]] Batch Slice(std::size_t first, std::size_t count) const;
};

// A row that was left out. It changed nothing, and cost its neighbours nothing.
struct Refusal {
  std::size_t row = 0;
  Cause cause = Cause::kBadValue;
  std::string column;  // Empty if no single feature is at fault.
  std::string message;
};

}  // namespace efda
