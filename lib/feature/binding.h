// How one batch's columns line up with a schema, and which of its rows the schema cannot take.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "feature/batch.h"
#include "feature/schema.h"
#include "numeric/matrix.h"

namespace efda {

class Binding {
 public:
  // The batch's numeric columns come first, then its text columns.
  struct Column {
    const Feature* feature = nullptr;  // Null if the schema has none of this name.
    bool is_text = false;
    std::size_t index = 0;                 // Among the batch's columns of its sort.
    ValueType holds = ValueType::kNumber;  // As its feature does, or would.
  };

  // Throws if the columns cannot be matched at all. The batch must outlive this, and the schema
  // must not gain a feature meanwhile.
  Binding(const Batch& batch, const Schema& schema);

  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  [[nodiscard]] std::string Name(const Column& column) const;

  // The columns that the schema lacks, as the features that they would be.
  [[nodiscard]] const Shape& unknown() const { return unknown_; }
  [[nodiscard]] bool has_unknown() const { return unknown_.features() > 0; }

  // The batch's numbers are the schema's numeric features, all of them and in order.
  [[nodiscard]] bool numbers_in_place() const { return numbers_in_place_; }

  // True if Check() would pass every one of these rows, none of which has a value past the limit on
  // magnitudes. Far quicker than asking it.
  [[nodiscard]] bool Passes(ConstView numbers) const;

  // `numbers` is the row's own, as float64.
  [[nodiscard]] std::optional<Refusal> Check(std::size_t row,
                                             std::span<const double> numbers) const;

  // The same, for its label, id and weight alone.
  [[nodiscard]] std::optional<Refusal> CheckLabel(std::size_t row) const;

  // The first column that the schema lacks and in which the row has a value.
  [[nodiscard]] const Column* FirstUnknown(std::size_t row, std::span<const double> numbers) const;

  // Whether the row has a value for any feature of the schema.
  [[nodiscard]] bool HasKnown(std::size_t row, std::span<const double> numbers) const;

 private:
  void MatchColumns(const Schema& schema);
  [[nodiscard]] ValueType Infer(const Column& column, const Schema& schema) const;
  [[nodiscard]] bool CanFail(const Column& column) const;
  void RejectRepeats() const;
  void GatherBounds();

  [[nodiscard]] bool HasValue(const Column& column, std::size_t row,
                              std::span<const double> numbers) const;
  [[nodiscard]] std::optional<std::string> Fault(const Column& column, std::size_t row,
                                                 std::span<const double> numbers) const;

  const Batch* batch_;
  const Support* numeric_label_;
  std::vector<Column> columns_;
  Shape unknown_;
  bool numbers_in_place_ = false;
  bool only_numbers_can_fail_ = false;

  // For each numeric column; empty if none is restricted.
  std::vector<double> lowest_;
  std::vector<double> highest_;
  std::vector<double> whole_;
};

}  // namespace efda
