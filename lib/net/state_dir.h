// The folder in which a daemon keeps its state, and through which local clients find it.
#pragma once

#include <string_view>

#include "base/file.h"
#include "net/endpoint.h"

namespace efda::net {

// $EFDA_STATE_DIR, or else $XDG_STATE_HOME/efda, or else ~/.local/state/efda.
Path DefaultStateDir();

// Where a socket, such as "control", is bound unless the daemon is told otherwise.
Endpoint DefaultEndpoint(const Path& state_dir, std::string_view socket);

// The daemon notes its control endpoint, and clients look it up.
void NoteControl(const Path& state_dir, const Endpoint& control);
std::optional<Endpoint> NotedControl(const Path& state_dir);

}  // namespace efda::net
