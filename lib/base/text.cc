#include "base/text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <random>

#include <fmt/format.h>
#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/utf.hpp>

namespace efda {
namespace {

namespace utf = boost::locale::utf;

bool IsCodePoint(utf::code_point point) {
  return point != utf::illegal && point != utf::incomplete;
}

bool IsUtf8(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) return true;
  for (const auto* next = text.begin(); next != text.end();) {
    if (!IsCodePoint(utf::utf_traits<char>::decode(next, text.end()))) return false;
  }
  return true;
}

// The C0 and C1 controls, line separators, and the marks that reorder the text around them.
bool IsControl(utf::code_point point) {
  return point < 0x20 || (point >= 0x7f && point < 0xa0) || (point >= 0x2028 && point <= 0x202e) ||
         (point >= 0x2066 && point <= 0x2069);
}

}  // namespace

std::optional<std::string> TextFault(std::string_view text, std::size_t most_bytes) {
  if (text.size() > most_bytes) return fmt::format("is longer than {} bytes", most_bytes);
  if (!IsUtf8(text)) return "is not UTF-8";
  return std::nullopt;
}

std::string Printable(std::string_view text) {
  std::string printable;
  for (const auto* next = text.begin(); next != text.end();) {
    const auto* start = next;
    const utf::code_point point = utf::utf_traits<char>::decode(next, text.end());

    if (!IsCodePoint(point)) {
      printable += fmt::format("\\x{:02x}", static_cast<unsigned char>(*start));
      next = start + 1;
    } else if (IsControl(point)) {
      printable += fmt::format("\\u{:04x}", point);
    } else {
      printable.append(start, next);
    }
  }
  return printable;
}

std::string Quoted(std::string_view text) {
  constexpr std::size_t kShownBytes = 200;
  const std::string shown = Printable(text.substr(0, kShownBytes));
  return fmt::format("\"{}{}\"", boost::replace_all_copy(shown, "\"", "\\\""),
                     text.size() > kShownBytes ? "..." : "");
}

std::optional<double> ParseNumber(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::string RandomName() {
  std::random_device device;
  return fmt::format("{:08x}{:08x}", device(), device());
}

}  // namespace efda
