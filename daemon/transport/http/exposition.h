// Writes Prometheus's text format, version 0.0.4.
#pragma once

#include <cmath>
#include <initializer_list>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "base/text.h"

namespace efda::daemon::http {

class Exposition {
 public:
  using Labels = std::initializer_list<std::pair<std::string_view, std::string_view>>;

  // Starts a family of series. As the format has it, a counter's name ends in _total.
  Exposition& Family(std::string_view name, std::string_view help, std::string_view type = "") {
    name_ = name;
    if (type.empty()) type = name.ends_with("_total") ? "counter" : "gauge";
    text_ += fmt::format("# HELP efda_{0} {1}\n# TYPE efda_{0} {2}\n", name, help, type);
    return *this;
  }

  // A figure that is not known is left out.
  template <typename Number>
  void Add(Number value, Labels labels = {}, std::string_view suffix = "") {
    if (!std::isfinite(static_cast<double>(value))) return;
    text_.append("efda_").append(name_).append(suffix);
    for (char separator = '{'; const auto& [key, text] : labels) {
      text_ += std::exchange(separator, ',');
      text_.append(key).append("=\"").append(Escaped(text)).append("\"");
    }
    fmt::format_to(std::back_inserter(text_), "{} {}\n", labels.size() > 0 ? "}" : "", value);
  }

  [[nodiscard]] std::string Take() { return std::move(text_); }

 private:
  // Printable text is UTF-8, and has no line breaks.
  static std::string Escaped(std::string_view text) {
    return absl::StrReplaceAll(Printable(text), {{"\\", "\\\\"}, {"\"", "\\\""}});
  }

  std::string name_;
  std::string text_;
};

}  // namespace efda::daemon::http
