// Output for programs.
#pragma once

#include <string>
#include <string_view>

#include <google/protobuf/message.h>
#include <nlohmann/json.hpp>

#include "output/json_text.h"

namespace efda::cli {

// Unlike protobuf's own JSON, this keeps 64-bit counts as numbers. An absent field is null, and
// a table has its values by row.
Json ToJson(const google::protobuf::Message& message);

void PrintJson(const Json& json);

}  // namespace efda::cli
