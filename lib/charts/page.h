// The one HTML page, of the dashboard and of a report. It holds its own style and scripts.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace efda::charts {

// JSON texts, by the address at which the dashboard asks for each, as in "model?name=wear".
using Documents = std::map<std::string, std::string>;

// With documents, the page shows those. Without, it asks the daemon that served it.
std::string Page(const Documents& documents = {});

// Allows the page's own style and script, and requests to its own origin.
std::string ContentSecurityPolicy();

// Made at build time, by bundle.cmake.
struct PageText {
  std::string_view html;
  std::string_view style_sha256;  // Both in hexadecimal.
  std::string_view script_sha256;
};
extern const PageText kPageText;

}  // namespace efda::charts
