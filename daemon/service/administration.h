// The control commands that create, change and delete models.
#pragma once

#include <span>
#include <string_view>

#include "daemon/service/state.h"

namespace efda::daemon {

// `attachments` are the pieces of a model file, for the commands that take one.
v1::Reply::Done Administer(const v1::Request& request,
                           std::span<const std::string_view> attachments, State& state);

}  // namespace efda::daemon
