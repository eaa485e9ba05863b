// One value of a file, before its column's type says what it means.
#pragma once

#include <cstdint>
#include <string_view>

#include "value/spelling.h"

namespace efda {

struct Cell {
  enum class Form : std::uint8_t {
    kNumber,  // Written as a program would write it, and already parsed.
    kBare,
    kQuoted,
    kNested,  // A JSON value that fits no column.
  };

  // The text as a label, id or category: empty if missing. In quotes, "NA" is Namibia.
  [[nodiscard]] std::string_view AsText() const {
    return form == Form::kBare && IsMissing(text) ? std::string_view() : text;
  }

  std::string_view text;  // Trimmed, without quotes or escapes.
  double number = 0;      // Only for kNumber.
  std::uint32_t column = 0;
  Form form = Form::kBare;
};

}  // namespace efda
