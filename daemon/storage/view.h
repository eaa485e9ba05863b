// What readers see of a model, so that they never wait for it.
#pragma once

#include <string>

#include "efda/v1/stored.pb.h"
#include "engine/model.h"

namespace efda::daemon {

v1::ModelView ViewOf(const std::string& name, const Model& model);

// Brings its counts up to date, which is quick, and leaves its settings and scores.
void Recount(const Model& model, v1::ModelView& view);

}  // namespace efda::daemon
