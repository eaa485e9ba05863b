// Adds one model's statistics to another's, with classes, features and categories matched by name.
#pragma once

#include "engine/parts.h"
#include "engine/spec.h"
#include "learn/kinds.h"

namespace efda {

// Throws, having changed nothing, if the two cannot be merged, and names the difference.
Merged Merge(Parts& model, Parts other);

// Where the other's classes, features and categories are in `schema`, to which it adds those that
// are new. Features of one name must be of one type.
Alignment Align(const Kind& kind, const Schema& other, Schema& schema);

}  // namespace efda
