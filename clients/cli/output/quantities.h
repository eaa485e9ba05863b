// Counts, sizes and times, to be read at a glance.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace efda::cli {

std::string Grouped(std::uint64_t count);  // 1,234,567
std::string Abbreviated(double value);     // 1.23M
std::string InBytes(std::uint64_t bytes);  // 1.2 MiB
std::string InTime(double seconds);        // 45 s, 2.5 min, 3.0 h or 12.5 days

std::string Counted(std::uint64_t count, std::string_view noun);  // 1 row, or 2 rows

}  // namespace efda::cli
