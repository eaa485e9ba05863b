#include "value/number.h"

#include <algorithm>
#include <array>
#include <limits>
#include <span>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include "base/text.h"
#include "value/spelling.h"

namespace efda {
namespace {

constexpr std::size_t kGroupDigits = 3;

using Symbols = std::span<const std::string_view>;

constexpr auto kMinus = std::to_array<std::string_view>({"-", "\u2212"});
constexpr auto kPlus = std::to_array<std::string_view>({"+"});
constexpr auto kPercent = std::to_array<std::string_view>({"%"});
constexpr auto kCurrencies = std::to_array<std::string_view>(
    {"US$", "R$", "$", "€", "£", "¥", "￥", "₹", "₩", "₽", "₺", "₪", "₫", "₱", "₦", "฿", "zł"});
constexpr auto kGroupMarks =
    std::to_array<std::string_view>({",", ".", "'", "’", " ", "\u00a0", "\u202f"});

// Each removes one of `symbols` from that end, with the space beside it.
bool TakeFirst(std::string_view& text, Symbols symbols) {
  for (const std::string_view symbol : symbols) {
    if (text.empty() || text.front() != symbol.front() || !text.starts_with(symbol)) continue;
    text = Trim(text.substr(symbol.size()));
    return true;
  }
  return false;
}

bool TakeLast(std::string_view& text, Symbols symbols) {
  constexpr std::string_view kNarrowSpace = "\u202f";

  for (const std::string_view symbol : symbols) {
    if (text.empty() || text.back() != symbol.back() || !text.ends_with(symbol)) continue;
    text = Trim(text.substr(0, text.size() - symbol.size()));
    if (text.ends_with(kNarrowSpace)) text.remove_suffix(kNarrowSpace.size());
    return true;
  }
  return false;
}

std::size_t CountDigits(std::string_view text) {
  return std::ranges::find_if_not(text, absl::ascii_isdigit) - text.begin();
}

[[gnu::flatten]] std::optional<double> Parse(std::string_view text, char point) {
  const fast_float::parse_options options(fast_float::chars_format::general, point);
  double value = 0;
  const auto [end, error] =
      fast_float::from_chars_advanced(text.begin(), text.end(), value, options);
  if (error == std::errc::invalid_argument || end != text.end()) return std::nullopt;
  return value;
}

std::optional<double> ParseBoolean(std::string_view text) {
  if (absl::EqualsIgnoreCase({text.data(), text.size()}, "true")) return 1;
  if (absl::EqualsIgnoreCase({text.data(), text.size()}, "false")) return 0;
  return std::nullopt;
}

// A number's digits and marks, apart from what stands around them.
struct Figure {
  explicit Figure(std::string_view text) : digits(text) {
    if (text.empty() || (absl::ascii_isdigit(text.front()) && absl::ascii_isdigit(text.back()))) {
      return;
    }

    is_money = TakeCurrency();
    is_negative = TakeSign();
    is_money = is_money || TakeCurrency();
    is_percentage = !is_money && TakeLast(digits, kPercent);
  }

  bool TakeCurrency() { return TakeFirst(digits, kCurrencies) || TakeLast(digits, kCurrencies); }

  bool TakeSign() {
    if (!digits.starts_with('(') || !digits.ends_with(')')) {
      return !TakeFirst(digits, kPlus) && (TakeFirst(digits, kMinus) || TakeLast(digits, kMinus));
    }
    digits = Trim(digits.substr(1, digits.size() - 2));
    return true;
  }

  // As a fraction with either mark, and no groups.
  [[nodiscard]] std::optional<double> Plain() const {
    if (digits.starts_with('-')) return std::nullopt;
    return Value(digits, digits.find(',') == std::string_view::npos ? '.' : ',');
  }

  // As groups of thousands and perhaps a fraction, as in 1,234.5, 1 234,5 and India's 1,23,456.
  [[nodiscard]] std::optional<double> Grouped() const {
    std::string_view rest = digits;
    std::size_t count = CountDigits(rest);
    if (count == 0 || count > kGroupDigits || rest.front() == '0') return std::nullopt;

    std::string plain(rest.substr(0, count));
    rest.remove_prefix(count);
    const auto* const mark =
        std::ranges::find_if(kGroupMarks, [rest](auto symbol) { return rest.starts_with(symbol); });
    if (mark == kGroupMarks.end()) return std::nullopt;

    for (; rest.starts_with(*mark); rest.remove_prefix(count)) {
      rest.remove_prefix(mark->size());
      count = CountDigits(rest);
      if (count != kGroupDigits && (count != 2 || *mark != ",")) return std::nullopt;
      plain += rest.substr(0, count);
    }

    const char point = rest.starts_with(',') ? ',' : '.';
    if (count != kGroupDigits || (!rest.empty() && rest.front() != point)) return std::nullopt;
    return Value(plain.append(rest), point);
  }

  // Not divided by 100, so that 12.3% is the very same number as 0.123.
  [[nodiscard]] std::optional<double> Value(std::string_view plain, char point) const {
    const std::optional<double> size =
        is_percentage ? Parse(std::string(plain) + "e-2", point) : Parse(plain, point);
    return size && is_negative ? -*size : size;
  }

  std::string_view digits;
  bool is_negative = false;
  bool is_money = false;
  bool is_percentage = false;
};

}  // namespace

std::optional<double> ReadNumber(std::string_view text, DecimalMark mark) {
  if (IsPoint(mark)) {
    if (const std::optional<double> value = Parse(text, '.')) return value;
  }

  const Figure figure(text);
  const std::optional<double> plain = figure.Plain();
  const std::optional<double> grouped = figure.Grouped();
  if (plain && grouped) {
    const bool has_comma = figure.digits.find(',') != std::string_view::npos;
    if (has_comma ? IsComma(mark) : IsPoint(mark)) return plain;

    const bool is_thousands = HasGroups(mark) || (figure.is_money && mark != DecimalMark::kUnknown);
    return is_thousands ? grouped : std::nullopt;
  }
  if (plain || grouped) return plain ? plain : grouped;

  if (IsMissingNumber(text)) return std::numeric_limits<double>::quiet_NaN();
  return ParseBoolean(text);
}

std::string NumberFault(std::string_view text) {
  const Figure figure(text);
  if (!figure.Plain() || !figure.Grouped()) {
    return fmt::format(
        "{} is not a number; correct it, leave the cell empty, or declare the column categorical",
        Quoted(text));
  }

  const std::string_view whole = figure.digits.substr(0, figure.digits.size() - kGroupDigits - 1);
  const std::string_view group = figure.digits.substr(whole.size() + 1);
  return fmt::format("{0} is ambiguous; write {1}{2} for thousands or {1}.{2}0 for a fraction",
                     Quoted(text), whole, group);
}

bool LooksNumeric(std::string_view text) {
  if (Parse(text, '.')) return true;

  const Figure figure(text);
  return figure.Plain() || figure.Grouped() || ParseBoolean(text);
}

DecimalMark MarkShownBy(std::string_view text) {
  const Figure figure(text);
  const std::size_t last = figure.digits.find_last_of(".,");
  if (last == std::string_view::npos) return DecimalMark::kUnknown;

  const char mark = figure.digits[last];
  const bool is_plain = figure.Plain().has_value();
  if (is_plain == figure.Grouped().has_value()) return DecimalMark::kUnknown;
  if (is_plain) return mark == '.' ? DecimalMark::kPoint : DecimalMark::kComma;

  const bool parts_groups = figure.digits.find(mark) != last;
  return (mark == '.') != parts_groups ? DecimalMark::kPointWithGroups
                                       : DecimalMark::kCommaWithGroups;
}

}  // namespace efda
