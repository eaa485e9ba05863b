// What some rows say about the types of waiting columns, and about each column's notation.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "input/file_columns.h"
#include "input/format.h"
#include "value/number.h"

namespace efda {

// Whether `record` has a value in a column that is still waiting for one.
bool WakesColumn(const Record& record, const FileColumns& columns);

class Survey {
 public:
  // `columns` must outlive this.
  explicit Survey(FileColumns& columns) : columns_(columns) {}

  // A record is `due` if it is about to be read. The others only give evidence.
  void Add(const Record& record, bool due);

  // Gives its type to each waiting column that has had a value in a due record since the last call,
  // and to every column its notation. `usual` holds where no number shows a mark, and `order`
  // unless it is unknown.
  void Settle(DecimalMark usual, DateOrder order);

 private:
  struct Tally {
    void CountNotation(const Cell& cell, const Column& column);
    [[nodiscard]] DecimalMark Mark(DecimalMark of_file) const;
    [[nodiscard]] DateOrder Order() const;
    [[nodiscard]] std::optional<TimeUnit> Unit() const;
    [[nodiscard]] ValueType Type(std::string_view name, DateOrder order) const;

    // While the column waits.
    bool due = false;
    bool has_bags = false;
    std::string values;  // One after another.
    std::vector<std::size_t> sizes;

    // How many values show each.
    std::ptrdiff_t points = 0;
    std::ptrdiff_t commas = 0;
    std::ptrdiff_t groups = 0;
    std::ptrdiff_t days_first = 0;
    std::ptrdiff_t months_first = 0;
    std::array<std::size_t, static_cast<std::size_t>(TimeUnit::kDigits) + 1> units{};
  };

  [[nodiscard]] DecimalMark MarkOfFile(DecimalMark usual) const;

  FileColumns& columns_;
  std::vector<Tally> tallies_;
};

}  // namespace efda
