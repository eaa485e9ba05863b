// Reads a command line with CLI11, and answers for the program where it asks for help or is wrong.
#pragma once

#include <optional>

#include "usage/outline.h"

namespace CLI {
class App;
}

namespace efda::usage {

// Leaves out whatever is in the group "".
Outline OutlineOf(const CLI::App& app);

// Adds the options --version and --manual. Gives an exit status if the program has no more to do.
std::optional<int> Parse(CLI::App& app, int argc, char** argv);

}  // namespace efda::usage
