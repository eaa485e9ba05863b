// Shell completion. The shells' scripts pass the line so far to `efda complete`, which answers from
// the command table, the catalogues and the daemon.
#pragma once

#include <string>

#include "usage/outline.h"

namespace efda::cli {

// Throws for a shell that it does not know.
std::string CompletionScript(const std::string& shell);

// First a line: "files", "directories" or "words". Then each word on a line, with a tab and its
// meaning. A word takes the place of what follows the last space or `=`.
std::string Completions(const usage::Outline& program, const std::string& line);

}  // namespace efda::cli
