// Turns a batch into rows in a model's columns, a tile at a time. It refuses the rows that do not
// fit, and grows the schema for those that are to be learned, and only for those.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "feature/batch.h"
#include "feature/binding.h"
#include "feature/rows.h"
#include "feature/schema.h"
#include "numeric/kernels.h"

namespace efda {

// Accepted events. Valid until the encoder makes the next tile. An event with a soft label is
// several rows with one source, each with a class and its share of the weight.
struct Tile {
  Rows rows;
  kernels::Labels labels;
  std::span<const std::size_t> sources;  // Each row's place in the batch.
  bool may_be_soft = false;
  std::span<const Stamp> stamps;  // Given by a model that forgets, or learns online.
  bool corrects = false;          // Its labels replace earlier ones.

  // Whether the row is a further part of the event before it.
  [[nodiscard]] bool Continues(std::size_t row) const {
    return may_be_soft && row > 0 && row < sources.size() && sources[row] == sources[row - 1];
  }

  [[nodiscard]] Tile Slice(std::size_t first, std::size_t count) const {
    return {rows.Slice(first, count),
            labels.Rows(first, count),
            sources.empty() ? sources : sources.subspan(first, count),
            may_be_soft,
            stamps.empty() ? stamps : stamps.subspan(first, count),
            corrects};
  }
};

// Calls `visit(first, count)` with the rows of each event of a tile.
template <typename Visit>
void ForEachEvent(const Tile& tile, Visit visit) {
  for (std::size_t first = 0, end = 0; first < tile.rows.size(); first = end) {
    for (end = first + 1; tile.Continues(end);) ++end;
    visit(first, end - first);
  }
}

// Of one event's rows: the class that has the largest share.
inline std::int32_t MainClass(const kernels::Labels& label) {
  const auto largest = std::ranges::max_element(label.weights) - label.weights.begin();
  return label.classes[static_cast<std::size_t>(largest)];
}

class Encoder {
 public:
  // Whether the model could afford this shape.
  using Fits = std::function<bool(const Shape&)>;

  // A last check of a row that is about to be accepted: what is wrong with it, if anything.
  using Screen = std::function<std::optional<std::string>(std::size_t row)>;

  // Without `fits`, labels are ignored and the schema stays as it is. Throws if the batch's columns
  // cannot be matched. The first two arguments must outlive this.
  Encoder(const Batch& batch, Schema& schema, Fits fits, Screen screen = {});

  [[nodiscard]] const Binding& binding() const { return binding_; }

  // The tiles from now on have their tokens' names.
  void NameTokens() { names_tokens_ = true; }

  // Encodes the batch's next rows; nothing at its end.
  std::optional<Tile> Next(std::vector<Refusal>& refusals);

 private:
  // Buffers that outlive a batch, so that small batches allocate nothing.
  struct Scratch;

  ConstView NumbersOf(std::size_t first, std::size_t count);
  [[nodiscard]] bool IsSoft(std::size_t row) const;
  [[nodiscard]] bool IsToBeLearned(std::size_t row) const;

  std::optional<Refusal> AdmitColumns(std::size_t row, std::span<const double> numbers);
  [[nodiscard]] Shape WithUnknownColumns() const;
  [[nodiscard]] bool CanAdd(const Shape& shape) const;
  std::optional<Refusal> AdmitClasses(std::size_t row, std::span<const std::string_view> names);
  std::optional<Refusal> AdmitSoft(std::size_t row, std::span<const double> numbers);
  void Put(std::size_t row, std::span<const double> numbers, std::int32_t k, double share);
  std::size_t PutKnown(std::size_t first, std::size_t count);
  void AddUnknownColumns();
  void EncodeOthers(std::size_t row, std::span<const double> numbers, bool learned);
  [[nodiscard]] bool HasOthers() const;
  [[nodiscard]] std::size_t RowsOfTile(std::size_t first) const;
  std::int32_t Level(const Feature& feature, std::string_view text, bool learned);

  std::optional<Refusal> Admit(std::size_t row, std::span<const double> numbers, bool checked);
  ConstView ArrangeNumbers(ConstView numbers, std::size_t first);
  std::span<const std::uint8_t> AbsentColumns();

  const Batch& batch_;
  Schema& schema_;
  Fits fits_;
  Screen screen_;
  Binding binding_;
  Scratch& scratch_;
  std::size_t next_row_ = 0;
  bool names_tokens_ = false;
};

}  // namespace efda
