// Finds a table's separator and header among the first lines of a file.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "input/event_reader.h"
#include "input/format.h"

namespace efda {

struct CsvHeader {
  char separator = ',';
  std::vector<std::string> names;  // Empty for a column that has none.
  std::size_t usual_cells = 0;     // Differs from names.size() if only some rows end in separators.
  Position body;                   // Where the rows start, counted from the start of `head`.
};

// `head` is whole lines. Throws if they hold no header.
CsvHeader FindHeader(std::string_view head, const ReaderOptions& options);

}  // namespace efda
