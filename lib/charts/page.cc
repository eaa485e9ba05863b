#include "charts/page.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

namespace efda::charts {
namespace {

std::string Base64Of(std::string_view hexadecimal) {
  return absl::Base64Escape(absl::HexStringToBytes(std::string(hexadecimal)));
}

// In JSON a < can only be within a string. Escaped, it cannot end the element that holds it.
std::string Embedded(const Documents& documents) {
  std::string members;
  for (const auto& [address, json] : documents) {
    members += fmt::format("{}\"{}\":{}", members.empty() ? "" : ",\n", address, json);
  }
  return fmt::format("{{{}}}", absl::StrReplaceAll(members, {{"<", "\\u003c"}}));
}

}  // namespace

std::string ContentSecurityPolicy() {
  return fmt::format(
      "default-src 'none'; style-src 'sha256-{}'; script-src 'sha256-{}'; connect-src 'self'; "
      "img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'",
      Base64Of(kPageText.style_sha256), Base64Of(kPageText.script_sha256));
}

std::string Page(const Documents& documents) {
  return absl::StrReplaceAll(std::string(kPageText.html), {{"{{policy}}", ContentSecurityPolicy()},
                                                           {"{{documents}}", Embedded(documents)}});
}

}  // namespace efda::charts
