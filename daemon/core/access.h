// What a client may do.
#pragma once

#include <cstdint>

namespace efda::daemon {

// Each includes those before it.
enum class Access : std::uint8_t { kNone, kRead, kWrite, kAdmin };

}  // namespace efda::daemon
