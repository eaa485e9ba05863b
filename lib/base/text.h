// Users' text: checking it, and writing it into messages, logs and terminals as mere text.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/limits.h"

namespace efda {

// What is wrong with a name or a value, as in "is not UTF-8"; nothing if it is fine.
std::optional<std::string> TextFault(std::string_view text,
                                     std::size_t most_bytes = limits::kTextBytes);

// In double quotes, with control characters and invalid bytes escaped, and cut short if long.
std::string Quoted(std::string_view text);

// Whole and without quotes, but with control characters and invalid bytes escaped.
std::string Printable(std::string_view text);

// The finite number that all of `text` spells.
std::optional<double> ParseNumber(std::string_view text);

// 16 hexadecimal digits that no other process will draw.
std::string RandomName();

}  // namespace efda
