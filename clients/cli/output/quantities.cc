#include "cli/output/quantities.h"

#include <utility>

#include <fmt/format.h>

namespace efda::cli {

std::string Grouped(std::uint64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string Abbreviated(double value) {
  for (const auto& [unit, size] : {std::pair("G", 1e9), {"M", 1e6}, {"k", 1e3}}) {
    if (value >= 0.9995 * size) return fmt::format("{:.3g}{}", value / size, unit);
  }
  return fmt::format("{:.3g}", value);
}

std::string InBytes(std::uint64_t bytes) {
  const auto value = static_cast<double>(bytes);
  for (const auto& [unit, size] : {std::pair("GiB", 0x1p30), {"MiB", 0x1p20}, {"KiB", 0x1p10}}) {
    if (value >= size) return fmt::format("{:.1f} {}", value / size, unit);
  }
  return fmt::format("{} B", bytes);
}

std::string InTime(double seconds) {
  for (const auto& [unit, length] : {std::pair("days", 86'400), {"h", 3600}, {"min", 60}}) {
    if (seconds >= 2 * length) return fmt::format("{:.1f} {}", seconds / length, unit);
  }
  return fmt::format("{:.0f} s", seconds);
}

std::string Counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace efda::cli
