// Who may ask over HTTP, and for what.
#pragma once

#include <optional>

#include "daemon/transport/http/http_config.h"
#include "daemon/transport/http/message.h"

namespace efda::daemon::http {

// The refusal of a request that is for another host, is from a page of another origin, or lacks the
// token.
std::optional<Response> Screen(const Request& request, bool writes, const Http& config);

}  // namespace efda::daemon::http
