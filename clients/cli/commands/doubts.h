// Guesses at what a column was meant for. They only ever lead to a message.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "feature/batch.h"

namespace efda::cli {

// The name that is most like a label's, such as "Class" or "lable", if any is.
std::optional<std::string> LikelyLabel(std::span<const std::string> names);

// Many numbers that are fractions, or that hardly repeat: a quantity and not classes.
bool LooksContinuous(const TextColumn& labels);

// Many texts, of which none repeats: names or free text and not categories.
bool NeverRepeats(const TextColumn& column);

}  // namespace efda::cli
