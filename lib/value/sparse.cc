#include "value/sparse.h"

#include <iterator>

#include <absl/strings/ascii.h>
#include <fast_float/fast_float.h>
#include <fmt/compile.h>

namespace efda {

void AppendEntry(std::string_view token, double value, std::string& text) {
  if (!text.empty()) text += ' ';
  for (const char byte : token) {
    if (byte == ':' || byte == '\\' || absl::ascii_isspace(byte)) text += '\\';
    text += byte;
  }
  if (value != 1) fmt::format_to(std::back_inserter(text), FMT_COMPILE(":{}"), value);
}

std::optional<SparseReader::Entry> SparseReader::Next() {
  while (!rest_.empty() && absl::ascii_isspace(rest_.front())) rest_.remove_prefix(1);
  if (rest_.empty()) return std::nullopt;

  token_.clear();
  std::size_t colon = std::string::npos;
  std::size_t end = 0;
  for (; end < rest_.size() && !absl::ascii_isspace(rest_[end]); ++end) {
    if (rest_[end] == ':') colon = token_.size();
    if (rest_[end] == '\\' && end + 1 < rest_.size()) ++end;
    token_ += rest_[end];
  }
  rest_.remove_prefix(end);
  if (colon == std::string::npos) return Entry{token_};

  double value = 0;
  const char* const last = token_.data() + token_.size();
  const auto [stop, error] = fast_float::from_chars(token_.data() + colon + 1, last, value);
  if (error == std::errc::invalid_argument || stop != last) return Entry{token_};
  return Entry{std::string_view(token_).substr(0, colon), value};
}

}  // namespace efda
