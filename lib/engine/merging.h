// Adds one model's statistics to another's, with classes, features and categories matched by name.
#pragma once

#include "engine/parts.h"
#include "engine/spec.h"

namespace efda {

// Throws, having changed nothing, if the two cannot be merged, and names the difference.
Merged Merge(Parts& model, Parts other);

}  // namespace efda
