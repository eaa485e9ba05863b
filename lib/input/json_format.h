// JSON Lines: one flat object a line, whose keys are the columns.
#pragma once

#include <memory>
#include <string_view>

#include "input/format.h"

namespace efda {

// The format starts with the keys of `head`, the file's first lines, and adds others as they come.
std::unique_ptr<Format> MakeJsonFormat(std::string_view head);

}  // namespace efda
