#include "output/json_text.h"

#include <algorithm>

#include <nlohmann/json.hpp>

namespace efda {

std::string JsonText(const Json& json) {
  return json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

std::string JsonString(std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  return std::ranges::all_of(text, is_plain) ? '"' + std::string(text) + '"' : JsonText(text);
}

}  // namespace efda
