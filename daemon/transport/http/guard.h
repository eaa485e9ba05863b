// Who may ask over HTTP, and for what.
#pragma once

#include <optional>

#include "daemon/transport/http/http_config.h"
#include "daemon/transport/http/server.h"

namespace efda::daemon::http {

// The refusal of a request that is for another host, lacks the token, or is not a GET.
std::optional<Response> Screen(const Request& request, const Http& config);

}  // namespace efda::daemon::http
