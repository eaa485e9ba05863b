// Renames, joins and drops a model's classes.
#pragma once

#include "engine/parts.h"
#include "engine/spec.h"

namespace efda {

// Throws, having changed nothing, if the changes do not fit the model. Returns whether the model is
// now as if its events had always had these classes.
bool ChangeClasses(Parts& model, const ClassChanges& changes);

}  // namespace efda
