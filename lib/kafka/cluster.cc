#include "kafka/cluster.h"

#include <algorithm>
#include <array>
#include <sstream>

#include "base/error.h"
#include "base/text.h"

namespace efda::kafka {
namespace {

std::string Trimmed(const std::string& text) {
  const std::size_t first = text.find_first_not_of(" \t\r");
  if (first == std::string::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t\r") + 1 - first);
}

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
    line = Trimmed(line);
    if (line.empty() || line.starts_with('#')) continue;

    const std::size_t equals = line.find('=');
    if (equals == std::string::npos) {
      throw Error(Cause::kInvalid, "{}, line {}: expected NAME=VALUE", Printable(path.string()),
                  number);
    }
    properties[Trimmed(line.substr(0, equals))] = Trimmed(line.substr(equals + 1));
  }
  return properties;
}

std::string Redacted(std::string text, const Properties& properties) {
  constexpr std::string_view kMask = "[secret]";
  for (const auto& [name, value] : properties) {
    if (value.empty() || !IsSecret(name)) continue;
    for (std::size_t at = 0; (at = text.find(value, at)) != std::string::npos; at += kMask.size()) {
      text.replace(at, value.size(), kMask);
    }
  }
  return text;
}

}  // namespace efda::kafka
