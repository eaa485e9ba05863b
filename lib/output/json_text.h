// JSON, all in ASCII, so that no text can act on a terminal or a page.
#pragma once

#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

namespace efda {

using Json = nlohmann::ordered_json;

// NaN is null.
std::string JsonText(const Json& json);
std::string JsonString(std::string_view text);

}  // namespace efda
