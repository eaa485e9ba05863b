// JSON Lines: one object a line, whose keys are the columns. Nested keys join with a dot, and a
// list of anything but numbers is a bag of tokens.
#pragma once

#include <memory>
#include <string_view>

#include "input/event_reader.h"
#include "input/format.h"

namespace efda {

// The format starts with the keys of `head`, the file's first lines, and adds others as they come.
std::unique_ptr<Format> MakeJsonFormat(std::string_view head, const ReaderOptions& options);

}  // namespace efda
