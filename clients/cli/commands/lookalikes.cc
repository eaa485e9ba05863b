#include "cli/commands/lookalikes.h"

#include <cstdlib>
#include <memory>

#include <fmt/format.h>
#include <utf8proc.h>

#include "base/text.h"
#include "value/spelling.h"

namespace efda::cli {
namespace {

constexpr std::size_t kMostTexts = 1'024;
constexpr std::size_t kMostFindings = 3;
constexpr std::size_t kExactDigits = 15;

std::string LookOf(const std::string& text) {
  const std::optional<double> number = ParseNumber(text);
  if (number && text.size() <= kExactDigits) return fmt::to_string(*number);

  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> folded(
      utf8proc_NFKC_Casefold(reinterpret_cast<const utf8proc_uint8_t*>(text.c_str())), std::free);
  std::string look = folded ? reinterpret_cast<const char*>(folded.get()) : text;
  if (look.ends_with('.')) look.pop_back();
  return look;
}

}  // namespace

std::optional<std::string> Lookalikes::Add(const std::string& text) {
  if (done() || text.empty() || TextFault(text)) return std::nullopt;
  if (!texts_.emplace(UsualSpelling(text)).second) return std::nullopt;

  const auto [entry, is_new] = by_look_.try_emplace(LookOf(text), text);
  return is_new ? std::nullopt : std::optional(entry->second);
}

bool Lookalikes::done() const {
  return texts_.size() == kMostTexts || texts_.size() - by_look_.size() == kMostFindings;
}

}  // namespace efda::cli
