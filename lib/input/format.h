// What CSV and JSON Lines have in common: text becomes records of cells in named columns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/limits.h"
#include "input/cell.h"
#include "value/number.h"

namespace efda {

inline constexpr std::size_t kRecordBytes = 16 * limits::kMebibyte;
inline constexpr std::size_t kRecordCells = 4 * limits::kFeatures;  // Ignored columns count too.

inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

inline std::string_view WithoutByteOrderMark(std::string_view text) {
  return text.starts_with(kByteOrderMark) ? text.substr(kByteOrderMark.size()) : text;
}

struct Record {
  void Clear() {
    cells.clear();
    fault.clear();
    lines = 1;
    is_object = false;
  }

  [[nodiscard]] bool blank() const { return cells.empty() && fault.empty() && !is_object; }

  std::vector<Cell> cells;  // Valid until the next record is parsed.
  std::string fault;        // If not empty, there are no cells.
  std::size_t bytes = 0;
  std::size_t lines = 1;
  bool is_object = false;  // In JSON, so it is a row even if it has no cells.
};

// The place where a record starts.
struct Position {
  void Pass(const Record& record) {
    offset += record.bytes;
    line += record.lines;
  }

  std::uint64_t offset = 0;
  std::uint64_t line = 1;
};

class Format {
 public:
  virtual ~Format() = default;

  // Parses the first record of `text`, which is one or more whole lines. False if the record goes
  // on past them; if the text is `complete`, that is the record's fault instead.
  virtual bool Parse(std::string_view text, bool complete, Record& record) = 0;

  // The names that Cell::column indexes. Parse() may add to them unless there is a header.
  [[nodiscard]] virtual const std::vector<std::string>& names() const = 0;
  [[nodiscard]] virtual bool has_header() const = 0;

  // The mark to assume when no value shows one.
  [[nodiscard]] virtual DecimalMark usual_mark() const = 0;
};

}  // namespace efda
