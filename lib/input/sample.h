// What some rows say about the types of waiting columns, and about the file's decimal mark.
#pragma once

#include <cstddef>
#include <vector>

#include "input/columns.h"
#include "input/format.h"
#include "value/number.h"

namespace efda {

// Whether `record` has a value in a column that is still waiting for one.
bool WakesColumn(const Record& record, const Columns& columns);

class Sample {
 public:
  // `columns` must outlive this.
  explicit Sample(Columns& columns) : columns_(columns) {}

  // A record is `due` if it is about to be read. The others only give evidence.
  void Add(const Record& record, bool due);

  // Gives its type to each waiting column that has a value in a due record.
  void AdmitColumns();

  // The mark that most numbers show, or else `usual`.
  [[nodiscard]] DecimalMark Mark(DecimalMark usual) const;

 private:
  struct Tally {
    bool due = false;
    std::ptrdiff_t numbers_over_texts = 0;
    std::ptrdiff_t points_over_commas = 0;
  };

  Columns& columns_;
  std::vector<Tally> tallies_;
};

}  // namespace efda
