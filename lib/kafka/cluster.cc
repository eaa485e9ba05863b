#include "kafka/cluster.h"

#include <algorithm>
#include <array>
#include <sstream>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include "base/error.h"
#include "base/text.h"

namespace efda::kafka {
namespace {

bool IsSecret(const std::string& name) {
  constexpr std::array kEndings{"password", "secret", "passphrase", "key.pem", ".config"};
  return std::ranges::any_of(kEndings, [&name](const char* end) { return name.ends_with(end); });
}

}  // namespace

Properties ReadProperties(const Path& path) {
  Properties properties;
  std::istringstream lines(ReadFile(path));
  std::size_t number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    absl::StripAsciiWhitespace(&line);
    if (line.empty() || line.starts_with('#')) continue;

    const std::size_t equals = line.find('=');
    if (equals == std::string::npos) {
      throw Error(Cause::kInvalid, "{}, line {}: expected NAME=VALUE", Printable(path.string()),
                  number);
    }
    const std::string name(absl::StripAsciiWhitespace(line.substr(0, equals)));
    properties[name] = std::string(absl::StripAsciiWhitespace(line.substr(equals + 1)));
  }
  return properties;
}

std::string Redacted(std::string text, const Properties& properties) {
  for (const auto& [name, value] : properties) {
    if (IsSecret(name)) absl::StrReplaceAll({{value, "[secret]"}}, &text);
  }
  return text;
}

}  // namespace efda::kafka
