// A model's remembered events, on the wire. Both throw as those of engine/inspection.h do.
#pragma once

#include "efda/v1/control.pb.h"
#include "engine/model.h"

namespace efda::wire {

v1::RememberedEvent EventOf(std::string_view name, Model& model, std::string_view id);
v1::Reply::Pending PendingOf(Model& model, std::size_t count, std::string_view of_class);

}  // namespace efda::wire
