// Adds one model's statistics to another's, with classes, features and categories matched by name.
#pragma once

#include "feature/schema.h"
#include "learn/kinds.h"

namespace efda {

// Where the other's classes, features and categories are in `schema`, to which it adds those that
// are new. Features of one name must be of one type.
Alignment Align(const Kind& kind, const Schema& other, Schema& schema);

}  // namespace efda
