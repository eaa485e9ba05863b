// Output for programs.
#pragma once

#include <string>
#include <string_view>

#include <google/protobuf/message.h>
#include <nlohmann/json.hpp>

namespace efda::cli {

using Json = nlohmann::ordered_json;

// Unlike protobuf's own JSON, this keeps 64-bit counts as numbers. An absent field is null, and
// a table has its values by row.
Json ToJson(const google::protobuf::Message& message);

// All in ASCII, so that no text can act on a terminal. NaN is null.
std::string JsonString(std::string_view text);
void PrintJson(const Json& json);

}  // namespace efda::cli
