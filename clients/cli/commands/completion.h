// Shell completion. The shells' scripts pass the line so far to `efda complete`, which answers from
// the command table, the catalogues and the daemon.
#pragma once

#include <string>

namespace efda::cli {

// Throws for a shell that it does not know.
std::string CompletionScript(const std::string& shell);

}  // namespace efda::cli
