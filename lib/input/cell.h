// One value of a file, before its column's type says what it means.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "value/number.h"
#include "value/spelling.h"

namespace efda {

struct Cell {
  enum class Form : std::uint8_t {
    kNumber,  // Written as a program would write it, and already parsed.
    kExact,   // The same in JSON, where a point is always the decimal mark.
    kBare,
    kQuoted,
    kBag,     // A JSON list or object, as value/sparse.h writes it.
    kNested,  // One that is not flattened, since its column is no feature.
  };

  // The text as a label, id or category: empty if missing. In quotes, "NA" is Namibia.
  [[nodiscard]] std::string_view AsText() const {
    return form == Form::kBare && IsMissing(text) ? std::string_view() : text;
  }

  [[nodiscard]] std::optional<double> AsNumber(DecimalMark mark) const {
    return form == Form::kExact ? number : ReadNumber(text, mark);
  }

  std::string_view text;  // Trimmed, without quotes or escapes.
  double number = 0;      // Only for kNumber and kExact.
  std::uint32_t column = 0;
  Form form = Form::kBare;
};

}  // namespace efda
